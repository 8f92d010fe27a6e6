/** A tool's JSON Schemas as one line of TypeScript. */
import type { Tool } from "@modelcontextprotocol/client";
import { isRecord } from "../../../memory/json.ts";
import { oneLine } from "../../../memory/text.ts";
import { isIdentifier } from "./names.ts";

const MAX_DEPTH = 5;
const MAX_CHOICES = 20;

/** With `comments`, each field has its description. */
export function signatureOf(name: string, { inputSchema, outputSchema }: Tool, { comments = false } = {}): string {
  const input = typeOf(inputSchema, comments);
  const output = outputSchema ? `: ${typeOf(outputSchema, comments)}` : "";
  return `${name}(${input === "object" ? "" : input})${output}`;
}

function typeOf(root: unknown, comments: boolean): string {
  /** The references being written, since a schema may refer to itself. */
  const open = new Set<string>();

  function write(schema: unknown, depth: number): string {
    if (!isRecord(schema) || depth > MAX_DEPTH) return "unknown";
    const { $ref, type, items, prefixItems, allOf } = schema;
    const choices = schema.anyOf ?? schema.oneOf;
    const each = (list: unknown[]) => [...new Set(list.map((one) => write(one, depth + 1)))];
    if (typeof $ref === "string") return referred($ref, depth);
    if ("const" in schema) return JSON.stringify(schema.const);
    if (Array.isArray(schema.enum)) {
      const more = schema.enum.length > MAX_CHOICES ? " | …" : "";
      return schema.enum.slice(0, MAX_CHOICES).map((one) => JSON.stringify(one)).join(" | ") + more;
    }
    if (isRecord(schema.properties) && Object.keys(schema.properties).length) return fields(schema, depth);
    if (Array.isArray(choices)) return each(choices).join(" | ");
    if (Array.isArray(allOf)) return each(allOf).join(" & ");
    if (Array.isArray(type)) return type.map((type) => write({ ...schema, type }, depth)).join(" | ");
    if (type === "array") {
      const tuple = prefixItems ?? items;
      if (Array.isArray(tuple)) return `[${tuple.map((one) => write(one, depth + 1)).join(", ")}]`;
      const item = write(items, depth + 1);
      return / [|&] /.test(item.replace(/\{.*\}/, "")) ? `(${item})[]` : `${item}[]`;
    }
    if (type === "object" && isRecord(schema.additionalProperties)) {
      return `Record<string, ${write(schema.additionalProperties, depth + 1)}>`;
    }
    if (type === "integer") return "number";
    return typeof type === "string" ? type : "unknown";
  }

  function referred(ref: string, depth: number): string {
    if (open.has(ref)) return "object";
    open.add(ref);
    const target = ref.split("/").slice(1).reduce((at, key) => isRecord(at) ? at[key] : undefined, root);
    const text = write(target, depth);
    open.delete(ref);
    return text;
  }

  function fields({ properties, required }: Record<string, unknown>, depth: number): string {
    const written = Object.entries(properties as object).map(([name, schema]) => {
      const optional = Array.isArray(required) && required.includes(name) ? "" : "?";
      const remarks = [
        schema?.description,
        schema?.default !== undefined && `default ${JSON.stringify(schema.default)}`,
      ];
      const remark = comments && oneLine(remarks.filter(Boolean).join("; "), 160).replaceAll("*/", "* /");
      const key = isIdentifier(name) ? name : JSON.stringify(name);
      return `${key}${optional}: ${write(schema, depth + 1)}${remark ? ` /* ${remark} */` : ""}`;
    });
    return `{${written.join(", ")}}`;
  }

  return write(root, 0);
}
