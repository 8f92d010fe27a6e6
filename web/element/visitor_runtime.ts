/** The agent as a visitor gets it: no fan-out, and nothing beyond what the owner granted. */
import type { Approval, Decision } from "../../core/capability.ts";
import type { Grants } from "../../core/grants/access.ts";
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import type { Platform, RuntimeOptions } from "../../core/options.ts";
import { Runtime } from "../../core/runtime.ts";
import { LambkinError } from "../../memory/errors.ts";
import { ramStore } from "../../memory/ram_store.ts";
import { isolatesAt } from "../host/assets.ts";
import { idbStore } from "../host/idb_store.ts";
import { PageUser } from "../ui/page_user.ts";
import { fetchTextOnce } from "./owner_files.ts";
import type { Settings } from "./settings.ts";
import type { Site } from "./site.ts";
import { databaseOf } from "./tab_state.ts";

/** A phone's worth of memory, and turns that are short because somebody else pays. */
const LIMITS = { heapMb: 128, timeoutSeconds: 10, maxSteps: 12, contextTokens: 16_000 };
const GUIDANCE = "You are answering a visitor to this website, briefly and in their language.";
const SITE_GUIDANCE = "Look things up with site.search first, and say so if the site has no answer. " +
  "Link to the pages that you used, in Markdown, by the exact URLs that it gave.";

/** Can be asked questions, but has no say in what is granted. */
export class Visitor extends PageUser {
  override approve({ summary, access }: Approval): Promise<Decision> {
    const needed = access.map(({ kind, resource }) => `${kind} ${resource}`).join(", ");
    return Promise.reject(new LambkinError("not_granted", `This site does not allow ${summary} (grants: ${needed}).`));
  }
}

export interface RuntimeSetup extends Pick<RuntimeOptions, "model" | "session"> {
  site?: Site;
  user: Visitor;
  navigate(url: string): void;
  /** Only a skill's form has files. */
  files?: { platform: Platform; grants: Grants };
}

/** Without a `session` it lives in RAM, and leaves nothing in the browser. */
export async function openRuntime(settings: Settings, setup: RuntimeSetup): Promise<Runtime> {
  const { site, navigate, files, ...options } = setup;
  const { functions, hooks, learn, pageEval: evaluate, grants = {} } = settings;
  const [skills, page] = await Promise.all([
    settings.skills && fetchTextOnce(settings.skills),
    grants.page
      ? import("../host/page_driver.ts").then(({ pageCapabilities }) => pageCapabilities({ navigate, evaluate }))
      : [],
  ]);
  const runtime = await Runtime.open({
    store: options.session ? idbStore(databaseOf(settings.name)) : ramStore(),
    ...files?.platform,
    isolates: isolatesAt(settings.workerUrl),
    capabilities: [...site?.capabilities() ?? [], ...page, ...files?.platform.capabilities ?? []],
  }, {
    ...options,
    functions,
    hooks,
    learn,
    throwaway: !options.session,
    grants: { ...withOwnHost(grants), ...files?.grants },
    limits: { ...LIMITS, ...settings.limits },
    instructions: [GUIDANCE, site && SITE_GUIDANCE, settings.instructions].filter(Boolean).join("\n"),
    without: [
      ...["agent", "llm", "secret", "memory.checkpoint"],
      ...learn ? [] : ["memory.search"],
      ...grants.get || grants.net ? [] : ["web.read", "web.rows", "import"],
    ],
    context: pageContext,
  });
  try {
    if (skills) await addSkills(runtime, skills, settings.skills!);
    return runtime;
  } catch (error) {
    await runtime.close();
    throw error;
  }
}

async function addSkills({ recall }: Runtime, text: string, url: string): Promise<void> {
  const { importSkills } = await import("../../memory/skills/share.ts");
  const { skipped } = await importSkills(recall.library, { "skills.json": text }, { replace: true, vouched: true });
  for (const line of skipped) console.warn(`${url}: ${line}`);
}

function withOwnHost(grants: Grants): Grants {
  const own = (hosts: unknown) => Array.isArray(hosts) ? hosts.map((h) => h === "self" ? location.origin : h) : hosts;
  return Object.fromEntries(Object.entries(grants).map(([kind, hosts]) => [kind, own(hosts)]));
}

/** An address can carry a token, which is not the model's to see. */
function pageContext(): string {
  const { href, origin, pathname } = location;
  return `The visitor is on ${looksLikeKey(href) ? origin + pathname : href}, ${JSON.stringify(document.title)}.`;
}
