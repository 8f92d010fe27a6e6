/** A choice of model: what it means, and how it is kept. */
import { changeJson, readJson } from "../../../memory/json_file.ts";
import type { Model, ModelSettings } from "../../../core/model/model.ts";
import { openModel } from "../../../core/model/open_model.ts";
import { type Provider, PROVIDERS } from "../../../core/model/providers.ts";
import type { Store } from "../../../memory/store.ts";

export interface Choice {
  /** A preset's id, "custom" or "tab". */
  provider: string;
  model?: string;
  baseUrl?: string;
  key?: string;
  /** Without this, the key is in RAM only. */
  keepKey?: boolean;
  /** The model has no tool calls. */
  blocks?: boolean;
}

export interface Settings {
  choice?: Choice;
  review?: boolean;
}

const FILE = "playground.json";
/** The wait for a review counts as the server's silence. */
const REVIEW_MS = 24 * 3600_000;

export async function readSettings(store: Store): Promise<Settings> {
  const { choice, review } = await readJson(store, FILE) ?? {};
  return { choice, review } as Settings;
}

/** Writes only what changed, since another tab may have changed the rest. */
export function writeSettings(store: Store, change: Settings): Promise<void> {
  const { choice } = change;
  const kept = choice && !choice.keepKey ? { ...change, choice: { ...choice, key: undefined } } : change;
  return changeJson(store, FILE, (old) => ({ format: 1, ...old, ...kept }));
}

export const presetOf = ({ provider }: Choice): Provider | undefined => PROVIDERS.find(({ id }) => id === provider);

const lacksKey = (choice: Choice): boolean => !choice.key && Boolean(presetOf(choice)?.keyVariables.length);

/** Where its requests go. Nowhere, for the model in the tab. */
export const addressOf = (choice: Choice): URL | null => URL.parse(choice.baseUrl || presetOf(choice)?.baseUrl || "");

export function labelOf(choice: Choice | undefined): string {
  if (!choice) return "Choose a model";
  if (lacksKey(choice)) return "Enter your key again";
  if (choice.provider === "tab") return "In this tab";
  return choice.model || presetOf(choice)?.defaultModel || presetOf(choice)?.label || addressOf(choice)!.host;
}

export function modelSettings(choice: Choice): ModelSettings {
  const { model, baseUrl, key, blocks } = choice;
  const name = [presetOf(choice)?.id, model?.trim()].filter(Boolean).join(":");
  return { name, baseUrl, apiKey: key, toolMode: blocks ? "blocks" : undefined };
}

export async function modelOf({ choice, review }: Settings): Promise<Model | undefined> {
  if (!choice || lacksKey(choice)) return undefined;
  if (choice.provider === "tab") return (await import("../../host/local/tab_model.ts")).tabModel();
  return openModel({ ...modelSettings(choice), idleTimeoutMs: review ? REVIEW_MS : undefined });
}
