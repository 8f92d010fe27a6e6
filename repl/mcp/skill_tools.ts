/** Skills as MCP tools, whose arguments go by name. */
import type { Tool } from "@modelcontextprotocol/server";
import type { Runtime } from "../../core/runtime.ts";
import type { Parameter } from "../../memory/skills/doc_and_params.ts";
import { type Json, parseJson } from "../../memory/json.ts";
import { LambkinError } from "../../memory/errors.ts";
import { fingerprint } from "../../memory/hash.ts";
import type { SkillInfo } from "../../memory/skills/library.ts";
import { signature } from "../../memory/skills/signature.ts";

/** Clients take only these characters in the name of a tool or an argument. */
function plainName(name: string): string {
  return /^[\w-]{1,64}$/.test(name)
    ? name
    : `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${fingerprint(name).slice(0, 6)}`;
}

/** Two destructured parameters have one name. */
function keysOf(params: Parameter[]): string[] {
  return params.map(({ name }, index) =>
    plainName(params.findIndex((other) => other.name === name) < index ? name + index : name)
  );
}

/** The JSON type of a parameter, as far as its form, its `@param` tag, its default or its use tells. */
function typeOf({ name, source, initial = "", rest, path }: Parameter, skillDoc: string): string | undefined {
  const example = /^['`]/.test(initial) ? "" : parseJson(initial) ?? undefined;
  if (rest || source.startsWith("[") || Array.isArray(example)) return "array";
  const tags = skillDoc.matchAll(/@param\s+\{(string|number|boolean|object)\}\s+\[?([\w$]+)/g);
  for (const [, type, tagged] of tags) if (tagged === name) return type;
  if (source.startsWith("{")) return "object";
  if (example !== undefined) return typeof example;
  return path ? "string" : undefined;
}

function schemaOf(param: Parameter, skillDoc: string): Record<string, Json> {
  const { name, source, initial, doc, choices } = param;
  const type = typeOf(param, skillDoc);
  const description = [doc, source !== name && source, initial && `Default: ${initial}`].filter(Boolean).join(" ");
  return {
    ...type && { type },
    ...choices && { type: "string", enum: choices },
    ...description && { description },
    ...type === "array" && { items: {} },
  };
}

export async function skillTools({ recall }: Runtime): Promise<{ skill: SkillInfo; tool: Tool }[]> {
  const skills = (await recall.library.list()).filter(({ kind, problem, name }) =>
    kind === "function" && !problem && name !== "eval"
  );
  return skills.sort((a, b) => a.name < b.name ? -1 : 1).map((skill) => {
    const { name, params, doc } = skill;
    const keys = keysOf(params);
    const inputSchema = {
      type: "object" as const,
      properties: Object.fromEntries(keys.map((key, index) => [key, schemaOf(params[index], doc)])),
      required: keys.filter((_, index) => !params[index].optional),
    };
    return { skill, tool: { name: plainName(name), description: doc || signature(name, params), inputSchema } };
  });
}

export function argumentsFor({ name, params }: SkillInfo, given: Record<string, unknown>): unknown[] {
  const keys = keysOf(params);
  const values = new Map(Object.entries(given));
  const stray = [...values.keys()].find((key) => !keys.includes(key));
  const missing = keys.find((key, index) => !params[index].optional && !values.has(key));
  if (stray ?? missing) {
    const fault = stray ? `has no argument "${stray}"` : `needs "${missing}"`;
    throw new LambkinError("usage", `${name} ${fault}. It takes: ${keys.join(", ") || "nothing"}.`);
  }
  return keys.flatMap((key, index) => params[index].rest ? values.get(key) ?? [] : [values.get(key)]);
}
