/** The files and URLs that a prompt names, and the shape of those that are tables. */
import { failureOf, LambkinError } from "../../../memory/errors.ts";
import type { DraftInput } from "../../../memory/drafts.ts";
import type { Description } from "../../capabilities/table/report.ts";
import type { TableAction } from "../../capabilities/table/table_source.ts";
import type { Access, Call, Risk } from "../../capability.ts";
import { covers } from "../../grants/access.ts";
import { runHook } from "../../hooks.ts";
import type { Owner } from "../context.ts";

export interface NamedInput extends DraftInput {
  /** A table's columns, types, row count and warnings, without any cell's value. */
  outline?: string;
}

export interface Question {
  prompt: string;
  attached?: string[];
  signal: AbortSignal;
}

const NAME =
  /https?:\/\/[^\s"'`<>]+|(?<=(["'`]))[^"'`\n]+\.[a-z][a-z\d]{0,6}(?=\1)|[^\s"'`<>(),;]*(?:\.[a-z][a-z\d]{1,6}\b|\/)[^\s"'`<>(),;]*/gi;
const TABLE = /\.([ct]sv|xls[xm]?|ods|parquet|jsonl?|ndjson|sqlite3?|db)(\.gz)?$/i;
const PROMPT_CHARS = 20_000;
const MOST_NAMES = 20;
const MOST_TABLES = 4;
/** A file's name may have this many spaces without being quoted. */
const NAME_SPACES = 4;
/** A table that takes longer, or a workbook that is larger, is not worth holding up the first request for. */
const TABLE_MS = 3000;
const TABLE_MB = 16;

/** For each name, the ways to read it, shortest first: the words before it may belong to it. */
export function namesIn(prompt: string): string[][] {
  const start = prompt.slice(0, PROMPT_CHARS).replace(/\S{2000,}/g, "");
  const found = [...start.matchAll(NAME)].slice(0, MOST_NAMES).map(({ 0: text, index }) => {
    const name = text.replace(/[.,;:!?)]+$/, "");
    const words = start.slice(0, index).split("\n").at(-1)!.split(" ");
    if (name.includes("://")) return [name];
    const longer = words.slice(-NAME_SPACES - 1).map((_, at, last) => last.slice(at).join(" ") + name).reverse();
    return [...new Set([name, ...longer.map((text) => text.replace(/^["'`(]/, ""))])];
  });
  return found.filter(([name]) => /[\p{L}\d]/u.test(name) && !/^(and\/or|[\d/]+)$/.test(name));
}

export async function isGranted({ gate }: Pick<Owner, "gate">, access: Access[], risk: Risk): Promise<boolean> {
  const grants = await gate.list();
  return access.every((one) => grants.some((grant) => covers(grant, one, risk)));
}

/** A call that belongs to no eval. It reads what is granted, asks nobody, and tells nobody. */
function quietCall(owner: Owner, signal: AbortSignal): Call {
  const refuse = () => Promise.reject(new LambkinError("refused", "Only what is granted can be read here."));
  return {
    signal,
    limits: { ...owner.limits, resultMb: Math.min(owner.limits.resultMb, TABLE_MB) },
    secrets: owner.secrets,
    evaluation: { id: crypto.randomUUID(), byModel: true },
    isGranted: (access, risk) => isGranted(owner, [access], risk),
    authorize: refuse,
    ask: refuse,
    look: refuse,
    logChange: refuse,
    waitForUser: (answer) => answer,
    hold: () => Promise.resolve(),
    note() {},
  };
}

/** Reads a table as a snippet would, past the owner's hooks, but only under a grant that is there already. */
async function describeIfGranted(owner: Owner, path: string, signal: AbortSignal): Promise<Description | undefined> {
  const { hooks } = owner.options;
  const call = quietCall(owner, AbortSignal.any([signal, AbortSignal.timeout(TABLE_MS)]));
  const action = await owner.capabilities.get("fs.table")!.plan([path], call) as TableAction;
  if (!action.access?.length || !await isGranted(owner, action.access, "read")) return undefined;
  const subject = { name: "fs.table", args: [path] };
  await runHook(hooks, "beforeCall", { ...subject, risk: "read", summary: action.summary }, signal);
  const description = await action.describe();
  const value = { columns: description.columns.map(({ name }) => name), rows: [] };
  await runHook(hooks, "afterCall", { ...subject, value }, signal);
  return description;
}

async function outlined(owner: Owner, names: string[], signal: AbortSignal): Promise<NamedInput> {
  for (const name of names) {
    try {
      const description = await describeIfGranted(owner, name, signal);
      if (!description) continue;
      const { outlineTable } = await import("../../capabilities/table/report.ts");
      return { name, columns: description.columns.map(({ name }) => name), outline: outlineTable(description) };
    } catch (error) {
      signal.throwIfAborted();
      // The model will meet any other failure itself, when it reads the file.
      if (failureOf(error).code !== "not_found") return { name };
    }
  }
  return { name: names[0] };
}

export async function namedInputs(owner: Owner, { prompt, attached = [], signal }: Question): Promise<NamedInput[]> {
  const inputs = new Map<string, NamedInput>();
  let tablesLeft = owner.capabilities.has("fs.table") ? MOST_TABLES : 0;
  for (const names of [...attached.map((path) => [path]), ...namesIn(prompt)]) {
    if (inputs.has(names[0])) continue;
    const isTable = tablesLeft > 0 && TABLE.test(names[0]) && !names[0].includes("://");
    const input = isTable ? await outlined(owner, names, signal) : { name: names[0] };
    if (input.columns) tablesLeft--;
    inputs.set(input.name, input);
  }
  return [...inputs.values()];
}
