import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { readConfig } from "../../core/config.ts";
import { ALL } from "../../core/grants/access.ts";
import { Gate } from "../../core/grants/gate.ts";
import { Secrets } from "../../core/grants/secrets.ts";
import { type Endpoint, resolveEndpoint, splitNames } from "../../core/model/endpoint.ts";
import type { ModelSettings } from "../../core/model/model.ts";
import { Runtime } from "../../core/runtime.ts";
import { failureOf, LambkinError, unwrap } from "../../memory/errors.ts";
import { count } from "../../memory/text.ts";
import { openBrowser } from "../host/browser/browser.ts";
import { localModelFile } from "../host/local/local_model.ts";
import type { Sources } from "../host/models/choice.ts";
import { testToolCall } from "../host/models/probe.ts";
import { KEYS_FILE } from "../host/models/saved_keys.ts";
import { findProgram } from "../host/programs.ts";
import { checkJobs } from "../schedule/health.ts";
import { printJson } from "../terminal/results.ts";
import { stdout } from "../terminal/screen.ts";
import { green, hang, red, safe, wrap, yellow } from "../terminal/text.ts";
import type { Command, Invocation } from "./command.ts";

/** A `note` is worth knowing, but stops nothing from working. */
interface Check {
  name: string;
  status: "ok" | "note" | "failed";
  text: string;
}

type Finding = Omit<Check, "name">;

const MARKS = { ok: green("✓"), note: yellow("!"), failed: red("✗") };
const MODEL_REASONS: Record<Sources["model"], string> = {
  "flag": "named by a flag",
  "environment": "named by LAMBKIN_MODEL or LAMBKIN_BASE_URL",
  "config.json": "named in config.json",
  "key": "the default of the first provider whose key is set",
  "default": "as no model is named and no key is set",
};
/** A check should not sit out the minutes that a turn allows a silent server. */
const SILENCE_MS = 60_000;

export const command: Command = {
  usage: [["doctor", "say which model, key, home, grants and browser are in use, and check each"]],
  fits: (words) => !words.length,
  async run(invocation) {
    const checks: Check[] = [];
    async function report(name: string, check: () => Finding | Promise<Finding>): Promise<void> {
      const finding = await Promise.try(check).catch((error): Finding => {
        invocation.signal.throwIfAborted();
        return { status: "failed", text: failureOf(error, invocation.platform.advise).message };
      });
      checks.push({ name, ...finding });
      if (invocation.flags.json) return printJson({ type: "check", name, ...finding });
      const lines = wrap(safe(finding.text), stdout.isTerminal ? stdout.size.columns - 12 : Infinity, { words: true });
      stdout.print(hang(`${MARKS[finding.status]} ${name.padEnd(9)}`, lines));
    }

    await report("Home", () => checkHome(invocation));
    await report("Sandbox", () => checkSandbox(invocation));
    await report("Grants", () => checkGrants(invocation));
    await report("Browser", () => checkBrowser(invocation));
    const jobs = await checkJobs(invocation.platform.store);
    if (jobs) await report("Jobs", () => jobs);
    const { env, savedKey } = invocation.platform;
    let first: Endpoint | undefined;
    for (const settings of ([invocation.options.model].flat() as ModelSettings[]).flatMap(splitNames)) {
      let endpoint: Endpoint | undefined;
      await report("Model", () => {
        if (/^local(:|$)/.test(settings.name ?? "")) return checkLocalModel(settings.name!, invocation);
        endpoint = resolveEndpoint(settings, { env, savedKey }, first);
        first ??= endpoint;
        return checkModel(settings, endpoint, invocation);
      });
      if (endpoint) await report("Key", () => describeKey(endpoint!, invocation));
    }

    const failed = checks.filter(({ status }) => status === "failed").map(({ name }) => name.toLowerCase());
    if (failed.length) {
      throw new LambkinError("check_failed", `${count(failed.length, "check")} failed: ${failed.join(", ")}.`);
    }
    return { value: checks, text: "No check failed." };
  },
};

async function checkHome({ options: { home, session = "main", sources }, platform }: Invocation): Promise<Finding> {
  const why = { "--session": "named", "folder": "this folder's own", "default": "the default" };
  const text = `${home} (${sources?.home}); session ${session} (${why[sources?.session ?? "default"]}).`;
  let existing = home!;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    await Deno.remove(await Deno.makeTempFile({ dir: existing, prefix: ".tmp-" }));
  } catch {
    return { status: "failed", text: `${text} Nothing can be written in ${existing}. Choose another --home.` };
  }
  if (existing !== home) return { status: "ok", text: `${text} It is made at the first use.` };
  const exposed = Deno.build.os === "windows" ? [] : [KEYS_FILE, "secrets.json"].map(platform.store.locate)
    .filter((path) => existsSync(path) && Deno.statSync(path).mode! & 0o077);
  if (exposed.length) {
    return { status: "failed", text: `${text} Others can read keys. Run: chmod 600 ${exposed.join(" ")}` };
  }
  return { status: "ok", text };
}

async function checkSandbox({ platform, options: { limits }, signal }: Invocation): Promise<Finding> {
  // A platform's `close` would end what the REPL's own session keeps running.
  const runtime = await Runtime.open({ ...platform, close: undefined }, { limits, save: false, throwaway: true });
  const value = await runtime.eval("6 * 7", { signal }).then(unwrap).finally(() => runtime.close());
  return { status: value === 42 ? "ok" : "failed", text: `6 * 7 gave ${value}, on Deno ${Deno.version.deno}.` };
}

async function checkGrants({ options, platform: { store, realName }, runtime }: Invocation): Promise<Finding> {
  const granted = await (runtime?.gate ?? await Gate.open(store, options, realName)).list();
  const flagged = await (await Gate.open(store, { ...options, fixedGrants: true }, realName)).list();
  const secrets = (runtime?.secrets ?? await Secrets.open(store, options.secrets)).list();
  let status: Check["status"] = "ok";
  const lines = granted.map(({ kind, resource, lasting }) => {
    const isFlag = flagged.some((grant) => grant.kind === kind && grant.resource === resource);
    const source = lasting ? "always allowed" : isFlag ? "a flag" : runtime ? "config.json or this run" : "config.json";
    const missing = resource !== ALL &&
      (kind === "read" ? !existsSync(resource) : kind === "run" && !findProgram(resource));
    if (missing) status = "note";
    return `${kind} ${resource === ALL ? "all" : resource} (${source})${missing ? ", which does not exist" : ""}`;
  });
  if (!lines.length) lines.push("None, so each access is asked for at a terminal, and refused without one.");
  if (options.readOnly) lines.push("--read-only refuses whatever is not a read.");
  for (const { name, hosts } of secrets) lines.push(`secret ${name}, for ${hosts.join(", ")}`);
  return { status, text: lines.join("\n") };
}

/** Only `page` needs a browser, so having none is a failure only if one was named. */
async function checkBrowser({ platform: { store, env } }: Invocation): Promise<Finding> {
  const source = env?.("LAMBKIN_BROWSER") ? "LAMBKIN_BROWSER" : (await readConfig(store)).browser && "config.json";
  const setting = env?.("LAMBKIN_BROWSER") || (await readConfig(store)).browser || "";
  // The address of a running browser may hold a token.
  const shown = /^(http|ws)s?:\/\//.test(setting) && URL.parse(setting)?.origin || setting;
  try {
    const browser = await openBrowser(store, { save: false });
    const version = browser.context.browser()?.version();
    await browser.close();
    const which = source ? `${shown} (${source})` : "The first Chromium that is installed";
    return { status: "ok", text: `${which} answers, with version ${version}.` };
  } catch (error) {
    const { message } = failureOf(error);
    if (source) return { status: "failed", text: message };
    return { status: "note", text: `Only the page functions need one. ${message}` };
  }
}

async function checkModel(settings: ModelSettings, endpoint: Endpoint, invocation: Invocation): Promise<Finding> {
  const { options, signal, say } = invocation;
  const { name, url, key, idleTimeoutMs = SILENCE_MS } = endpoint;
  const chosen = `at ${url.origin}, ${MODEL_REASONS[options.sources?.model ?? "default"]}.`;
  // The endpoint has settled which key and address are due, also for a model that comes later in a list.
  const resolved = { ...settings, baseUrl: url.href, apiKey: key, idleTimeoutMs };
  try {
    const answered = await testToolCall(resolved, {
      signal,
      onProgress: ({ type, text }) => type === "status" && say(text),
    });
    return { status: "ok", text: `${answered} ${chosen} It called the tool.` };
  } catch (error) {
    signal.throwIfAborted();
    return {
      status: "failed",
      text: `${name} ${chosen}\n${failureOf(error).message} \`lambkin setup\` chooses another.`,
    };
  }
}

function checkLocalModel(name: string, { options: { home, sources } }: Invocation): Finding {
  const { path, downloads } = localModelFile(name.slice("local:".length), { home: home! });
  const chosen = `${name}, ${MODEL_REASONS[sources?.model ?? "default"]}.`;
  if (path) return { status: "ok", text: `${chosen} Its file is ${path}; it was not started.` };
  if (!downloads) return { status: "failed", text: `${chosen} There is no such file.` };
  const text =
    `${chosen} It is small and weak, and is downloaded at the first question. \`lambkin setup\` chooses another.`;
  return { status: "note", text };
}

function describeKey({ key, keyVariable, url }: Endpoint, { platform: { store, savedKey } }: Invocation): Finding {
  if (!key) return { status: "ok", text: `None is sent to ${url.host}.` };
  if (!keyVariable) return { status: "ok", text: `From ${store.locate(KEYS_FILE)}.` };
  const hidden = savedKey?.(url.origin) ? `, which overrides the one in ${KEYS_FILE}` : "";
  return { status: "ok", text: `From ${keyVariable}${hidden}.` };
}
