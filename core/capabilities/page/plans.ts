/** What each of `page.*` does. */
import { LambkinError } from "../../../memory/errors.ts";
import { badArgument, optionsArgument, textArgument } from "../arguments.ts";
import type { Access, Action, Call } from "../../capability.ts";
import { hostOf } from "../../grants/hosts.ts";
import { count, oneLine } from "../../text.ts";
import type { PageName } from "./capabilities.ts";
import type { Drive } from "./driver.ts";
import type { Act } from "./in_page.ts";
import { intentOf } from "./intent.ts";
import { outline } from "./outline.ts";
import { pause, Tab } from "./tab.ts";

export type Plans = Record<PageName, (args: unknown[], call: Call) => Action | Promise<Action>>;

/** A page that filters as you type often waits for the typing to end. */
const CALM_MS = { click: 250, type: 550 };
/** How long a control that is asked for by name has to appear. */
const APPEAR_MS = 2000;

function numberArgument(value: unknown, what: string, min: number, max: number): number | undefined {
  if (value == null) return undefined;
  if (typeof value === "number" && value >= min && value <= max) return value;
  throw badArgument(`${what} is a number from ${min} to ${max}.`);
}

function actingOn(url: string): Access {
  if (/^https?:/.test(url)) return { kind: "page", resource: hostOf(new URL(url)) };
  throw new LambkinError("no_page", "No web page is open. Call page.open(url) first.");
}

export function createPlans(drive: Drive, home: string | undefined): Plans {
  const tab = new Tab(drive);
  const reading = (summary: string, call: Call, work: () => Promise<unknown>) => ({
    summary,
    run: () => tab.use(call, work),
  });

  async function acting(act: Act, call: Call): Promise<Action> {
    const approved = await tab.use(call, async () => {
      for (const deadline = performance.now() + APPEAR_MS;; await pause(200)) {
        try {
          return await tab.read("locate", act);
        } catch (error) {
          if ((error as LambkinError).code !== "no_target" || performance.now() > deadline) throw error;
        }
      }
    });
    const { url, role, name, lead } = approved, { secrets } = call.runtime, access = actingOn(url);
    // As a body that is neither JSON nor a form, so that a secret arrives as it is.
    const text = act.text && secrets.reveal({ url, headers: [], body: `=${act.text}` }).body!.slice(1) as string;
    const shown = role === "password" && text === act.text ? "a password" : JSON.stringify(oneLine(act.text ?? "", 60));
    const verb = text === undefined ? "click" : `type ${shown}${act.enter ? " and Enter" : ""} in`;
    return {
      summary: `${verb} the ${role} ${JSON.stringify(name)} on ${url}${lead ? `, which leads to ${lead.url}` : ""}`,
      access: [access, ...lead ? intentOf(lead).access : []],
      preview: () => role !== "password" && act.text && act.text.length > 60 ? act.text : "",
      run: () =>
        tab.use(call, async () => {
          const before = await tab.snapshot(),
            calmMs = CALM_MS[text === undefined || role === "password" ? "click" : "type"];
          await tab.act(() => tab.send("act", { ...act, text, approved, conceal: text !== act.text }), {
            cleared: lead,
            calmMs,
          });
          return await tab.since(before);
        }),
    };
  }

  const targetOf = (given: unknown) => typeof given === "number" ? `e${given}` : textArgument(given, "The ref or name");

  return {
    async open([given], call) {
      const text = textArgument(given, "The URL");
      const base = URL.canParse(text)
        ? undefined
        : await tab.use(call, () => tab.read("pulse", undefined)).catch(() => undefined);
      const url = URL.parse(text, base?.url);
      if (!url || !/^https?:$/.test(url.protocol)) {
        throw badArgument(`page.open takes an http or https URL, not ${oneLine(text, 80)}.`);
      }
      const cleared = { url: url.href, method: "GET" }, intent = intentOf(cleared);
      return {
        ...intent,
        access: url.origin === home ? [] : intent.access,
        run: () =>
          tab.use(call, async () => {
            await tab.act(() => tab.patiently(tab.driver.open(url.href)), { cleared, calmMs: CALM_MS.click });
            return outline(await tab.snapshot());
          }),
      };
    },
    scan([given], call) {
      const options = optionsArgument(typeof given === "string" ? { find: given } : given, "page.scan", [
        "find",
        "from",
        "chars",
        "urls",
      ]);
      const view = {
        find: options.find == null ? undefined : textArgument(options.find, "find"),
        from: numberArgument(options.from, "from", 1, 1e9),
        chars: numberArgument(options.chars, "chars", 1000, 1e8),
      };
      return reading(
        "scan the page",
        call,
        async () => outline(await tab.snapshot({ urls: Boolean(options.urls) }), view),
      );
    },
    click: ([target], call) => acting({ target: targetOf(target) }, call),
    type([target, text, options], call) {
      if (typeof text !== "string" && typeof text !== "number") {
        throw badArgument("page.type takes a ref or a name, then the text.");
      }
      const { enter } = optionsArgument(options, "page.type", ["enter"]);
      return acting({ target: targetOf(target), text: String(text), enter: Boolean(enter) }, call);
    },
    table([which], call) {
      const selector = which == null || typeof which === "number" ? undefined : textArgument(which, "The selector");
      return reading("read a table of the page", call, async () => {
        const tables = await tab.read("tables", { selector });
        const table = typeof which === "number"
          ? tables[which]
          : tables.toSorted((a, b) => b.rows.length - a.rows.length)[0];
        if (!table) {
          throw new LambkinError(
            "no_target",
            `There is no such table. The page shows ${count(tables.length, "table")}${
              selector ? ` for ${selector}` : ""
            }.`,
          );
        }
        const names = new Set<string>();
        table.header.forEach((name, index) => {
          for (name ||= `column${index + 1}`; names.has(name);) name += `_${index + 1}`;
          names.add(name);
        });
        return table.rows.map((row) => Object.fromEntries([...names].map((name, index) => [name, row[index]])));
      });
    },
    wait([given, options], call) {
      const text = textArgument(given, "The text to wait for"), wanted = text.toLowerCase().replace(/\s+/g, " ");
      const { timeoutSeconds } = optionsArgument(options, "page.wait", ["timeoutSeconds"]);
      const seconds = numberArgument(timeoutSeconds, "timeoutSeconds", 0, 1e6) ?? 30;
      return reading(`wait for ${JSON.stringify(text)} on the page`, call, () =>
        tab.act(async () => {
          for (const deadline = performance.now() + seconds * 1000;; await pause(200)) {
            const snapshot = await tab.snapshot();
            if (snapshot.lines.some((line) => line.text.toLowerCase().includes(wanted))) return outline(snapshot);
            if (performance.now() < deadline) continue;
            throw new LambkinError(
              "page_timeout",
              `${JSON.stringify(text)} did not appear in ${seconds} s ({ timeoutSeconds }).`,
            );
          }
        }, { calmMs: 0 }));
    },
    async eval([given], call) {
      const code = textArgument(given, "The code"), { url } = await tab.use(call, () => tab.read("pulse", undefined));
      const access = actingOn(url);
      return {
        summary: `run code in ${url}: ${oneLine(code, 80)}`,
        access: [access],
        preview: () => code,
        run: () =>
          tab.use(call, async () => {
            if (actingOn((await tab.read("pulse", undefined)).url).resource !== access.resource) {
              throw new LambkinError("stale_ref", "The page went to another site meanwhile, so the code did not run.");
            }
            return await tab.act(() => tab.patiently(tab.driver.evaluate(code)), { calmMs: 50 });
          }),
      };
    },
  };
}
