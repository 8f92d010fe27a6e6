/** Reads and checks what the owner wrote on the element. */
import type { AgentOptions } from "../../core/options.ts";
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

export const URL_PROPERTIES = ["content", "endpoint", "skills", "recording", "workerUrl"] as const;
export const TEXT_PROPERTIES: string[] = ["name", "model", "instructions", ...URL_PROPERTIES];
export const FLAG_PROPERTIES = ["floating", "ownModel", "learn", "pageEval"];
export const PROPERTIES: string[] = [
  ...TEXT_PROPERTIES,
  ...FLAG_PROPERTIES,
  ...["suggestions", "labels", "grants", "limits", "functions", "hooks"],
];

/** An error with a failure's code. The idle script does without `LambkinError`, for its size. */
export const codedError = (code: string, message: string): Error => Object.assign(new Error(message), { code });

/** Whether the page is served from this machine, so that whoever sees it is its owner. */
export const isPreview = (): boolean => /^(localhost|127\.[\d.]+|\[::1\]|)$/.test(location.hostname);

/**
 * `resolved` holds the element's URLs as they were first resolved. A site that routes by itself changes the page's
 * address under an element that stays, and a relative URL must not move with it.
 */
export function readSettings(element: Element, resolved: Map<string, string>): Settings {
  const given: Partial<Settings> = Object.fromEntries(PROPERTIES.map((name) => [name, Reflect.get(element, name)]));
  for (const name of URL_PROPERTIES) {
    const url = given[name];
    if (url && !resolved.has(url)) resolved.set(url, new URL(url, document.baseURI).href);
    given[name] = resolved.get(url!);
  }
  const { content, endpoint, skills, recording, ownModel, suggestions = [] } = given;
  if (!(content || endpoint || skills || recording || ownModel)) {
    throw codedError("usage", "<lambkin-agent> needs one of content, skills, endpoint, own-model and recording.");
  }
  if (!Array.isArray(suggestions)) throw codedError("usage", 'suggestions must be a list: ["One?", "Two?"].');
  return {
    ...given as Settings,
    name: given.name || defaultName(element, content),
    labels: { ...SHELL_LABELS, ...given.labels },
    suggestions,
  };
}

/** The same on every page of a site: the folder of its index or of this script, and which element of the page it is. */
function defaultName(element: Element, content?: string): string {
  const own = [content, import.meta.url].find((url) => url?.startsWith(`${location.origin}/`));
  const folder = own ? new URL(".", own).pathname : /^(\/[^/]+)?\//.exec(location.pathname)![0];
  return `${folder}#${element.id || [...document.querySelectorAll("lambkin-agent:not([id],[name])")].indexOf(element)}`;
}
