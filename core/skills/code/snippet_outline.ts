/** What a snippet defines at its top level, and which global functions it calls. */
import type { AnyNode, Program } from "acorn";
import { docBefore } from "../../../memory/skills/doc_and_params.ts";
import { boundNames, parseSnippet, unexported } from "../../sandbox/compile/parse.ts";
import { importOf } from "../../sandbox/compile/static_imports.ts";
import { type CallSite, callSitesIn } from "./call_sites.ts";

export interface Definition {
  name: string;
  /** A skill can take along all but `data`. */
  kind: "function" | "class" | "literal" | "import" | "data";
  /** As a statement of a module. */
  text: string;
  doc?: string;
  /** The function, the class or the initial value. */
  value?: AnyNode;
  position: number;
  /** It takes effect even if its snippet throws. */
  certain: boolean;
}

export interface Outline {
  /** The snippet as plain JavaScript. */
  source: string;
  program: Program;
  definitions: Definition[];
  sites: CallSite[];
}

const LITERAL_CHARS = 1000;
/** The position of a function declaration, which takes effect before all else. */
const HOISTED = -1;

/** Whether an expression is written out in full, so that it gives the same wherever it stands. */
function isLiteral(node: AnyNode | null): boolean {
  switch (node?.type) {
    case "Literal":
    case "Identifier":
    case "FunctionExpression":
    case "ArrowFunctionExpression":
      return true;
    case "TemplateLiteral":
      return node.expressions.every(isLiteral);
    case "ArrayExpression":
      return node.elements.every(isLiteral);
    case "ObjectExpression":
      return node.properties.every(isLiteral);
    case "Property":
      return isLiteral(node.key) && isLiteral(node.value);
    case "UnaryExpression":
    case "SpreadElement":
      return isLiteral(node.argument);
    case "BinaryExpression":
      return isLiteral(node.left) && isLiteral(node.right);
    case "MemberExpression":
      return isLiteral(node.object) && isLiteral(node.property);
    default:
      return false;
  }
}

/** Whether an expression is `await import("name")`, or a member of that. */
function isImport(node: AnyNode): boolean {
  if (node.type === "MemberExpression") return !node.computed && isImport(node.object);
  return node.type === "AwaitExpression" && node.argument.type === "ImportExpression" &&
    node.argument.source.type === "Literal";
}

function kindOf(value: AnyNode | undefined, source: string): Definition["kind"] {
  if (!value) return "data";
  if (value.type.includes("Function")) return "function";
  if (value.type.includes("Class")) return "class";
  if (isImport(value)) return "import";
  const made = "callee" in value &&
    /^(Set|Map|RegExp|Intl\.\w+|Object\.freeze)$/.test(source.slice(value.callee.start, value.callee.end));
  const literal = made ? value.arguments.every(isLiteral) : isLiteral(value);
  return literal && value.end - value.start <= LITERAL_CHARS ? "literal" : "data";
}

/** Undefined for code that does not parse. */
export async function outlineOf(code: string): Promise<Outline | undefined> {
  const snippet = await parseSnippet(code).catch(() => undefined);
  if (!snippet) return undefined;
  const { source, program, comments } = snippet;
  const definitions: Definition[] = [];
  const textOf = ({ start, end }: { start: number; end: number }) => source.slice(start, end);
  // Until something has run that might throw.
  let certain = true;
  for (const statement of program.body) {
    const node = unexported(statement);
    const comment = docBefore(source, comments, statement.start);
    let doc = comment && textOf(comment);
    const define = (name: string, text: string, value?: AnyNode) => {
      const kind = node.type === "ImportDeclaration" ? "import" : kindOf(value, source);
      const hoisted = node.type === "FunctionDeclaration";
      certain &&= kind !== "data" && kind !== "import";
      const position = hoisted ? HOISTED : (value ?? node).start;
      definitions.push({ name, kind, text, doc, value, position, certain: certain || hoisted });
      doc = undefined;
    };
    if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration") {
      define(node.id.name, textOf(node), node);
    } else if (node.type === "ImportDeclaration") {
      for (const one of node.specifiers) define(one.local.name, importOf(node, one), node.source);
    } else if (node.type === "VariableDeclaration") {
      // A skill's source, copied from `help`, starts by taking built-ins from `host` under their own names.
      for (const part of node.declarations.filter((part) => !/^\{[\w\s,]*\}\s*=\s*host$/.test(textOf(part)))) {
        const value = part.init && (part.id.type === "Identifier" || isImport(part.init)) ? part.init : undefined;
        for (const name of boundNames(part.id)) define(name, `const ${textOf(part)};`, value);
      }
    } else if (node.type !== "EmptyStatement") certain = false;
  }
  definitions.sort((a, b) => a.position - b.position);
  return { source, program, definitions, sites: program.body.flatMap(callSitesIn) };
}
