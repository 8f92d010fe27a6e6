/** Reads and checks what the owner wrote on the element. */
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import type { AgentOptions } from "../../core/options.ts";
import { LambkinError } from "../../memory/errors.ts";
import type { LambkinAgentElement } from "./element.ts";
import { SHELL_LABELS } from "./labels.ts";

export interface Settings extends Pick<AgentOptions, "instructions" | "functions" | "grants" | "hooks" | "limits"> {
  /** Keeps its storage apart from that of other elements and of other sites on the origin. */
  name: string;
  content?: string;
  endpoint?: string;
  model?: string;
  skills?: string;
  recording?: string;
  workerUrl?: string;
  suggestions: string[];
  labels: typeof SHELL_LABELS & Record<string, string>;
  ownModel: boolean;
  learn: boolean;
  pageEval: boolean;
}

const KEY_NAME = /(^|-|api)(key|token|secret|authorization)$/, KEY_IN_URL = /\/\/[^/]*@|[?&][\w-]*(key|token|secret)=/i;

export function readSettings(element: LambkinAgentElement): Settings {
  refuseKeys(element);
  const address = (url?: string) => url ? new URL(url, document.baseURI).href : undefined;
  const { content, endpoint, skills, recording, ownModel, suggestions = [] } = element;
  if (!(content || endpoint || skills || recording || ownModel)) {
    throw new LambkinError("usage", "<lambkin-agent> needs one of content, skills, endpoint, own-model and recording.");
  }
  if (!Array.isArray(suggestions)) throw new LambkinError("usage", 'suggestions must be a list: ["One?", "Two?"].');
  return {
    name: element.name || defaultName(element, address(content)),
    content: address(content),
    endpoint: address(endpoint),
    skills: address(skills),
    recording: address(recording),
    workerUrl: address(element.workerUrl),
    labels: { ...SHELL_LABELS, ...element.labels },
    suggestions,
    ownModel,
    model: element.model,
    instructions: element.instructions,
    functions: element.functions,
    grants: element.grants,
    hooks: element.hooks,
    limits: element.limits,
    learn: element.learn,
    pageEval: element.pageEval,
  };
}

function refuseKeys(element: Element): void {
  for (const { name, value } of element.attributes) {
    // Frameworks and translation tools mark elements with `key` and `data-…-key`, so these must also look the part.
    const named = KEY_NAME.test(name) && (/api|auth/.test(name) || /\w{16}/.test(value));
    if (named || looksLikeKey(value) || name === "endpoint" && KEY_IN_URL.test(value)) {
      throw new LambkinError(
        "key_in_page",
        `The attribute "${name}" holds a key, which every visitor could read and spend. ` +
          "Revoke that key, put a new one in the proxy, and name the proxy in `endpoint`.",
      );
    }
  }
}

/** The same on every page of a site: the folder of its index or of this script, and which element of the page it is. */
function defaultName(element: Element, content?: string): string {
  const own = [content, import.meta.url].find((url) => url?.startsWith(`${location.origin}/`));
  const folder = own ? new URL(".", own).pathname : /^(\/[^/]+)?\//.exec(location.pathname)![0];
  return `${folder}#${element.id || [...document.querySelectorAll("lambkin-agent:not([id],[name])")].indexOf(element)}`;
}
