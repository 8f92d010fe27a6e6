/** Where a snippet calls a global function, hands it on, or asks for it to be saved. */
import type { AnyNode } from "acorn";
import { ancestor } from "acorn-walk";
import { dotted } from "./free_names.ts";

export interface CallSite {
  name: string;
  how: "called" | "passed" | "saved";
  /** It is a call that has returned if its snippet ended well. */
  certain: boolean;
  /** Of a call's arguments, each as far as it is written out. */
  types?: (string | undefined)[];
}

function typeOf(node: AnyNode): string | undefined {
  if (node.type === "Literal") return node.raw === "null" ? "null" : typeof node.value;
  if (node.type === "UnaryExpression" && node.operator === "-") return typeOf(node.argument);
  if (node.type === "TemplateLiteral") return "string";
  if (node.type === "ArrayExpression") return "array";
  return node.type === "ObjectExpression" ? "object" : undefined;
}

const UNCONDITIONAL =
  /^(Identifier|ExpressionStatement|ReturnStatement|VariableDeclarat.*|Property|TemplateLiteral|SpreadElement|(Await|Call|Member|Assignment|Array|Object|Binary|Sequence|Unary)Expression)$/;
/** These look at a function without running it. */
const ONLOOKERS = /^(host\.)?(skills\.\w+|console\.\w+|help|show|String|JSON\.stringify)$/;

export function callSitesIn(statement: AnyNode): CallSite[] {
  const sites: CallSite[] = [];
  ancestor(statement, {
    CallExpression({ callee, arguments: args }, _, ancestors) {
      const certain = ancestors.every(({ type }) => UNCONDITIONAL.test(type));
      const types = args.some(({ type }) => type === "SpreadElement") ? undefined : args.map(typeOf);
      if (callee.type === "Identifier") sites.push({ name: callee.name, how: "called", certain, types });
      const saving = dotted(callee).endsWith("skills.save");
      if (!saving && ONLOOKERS.test(dotted(callee))) return;
      const how = saving ? "saved" : "passed";
      for (const arg of args) {
        if (arg.type === "Identifier") sites.push({ name: arg.name, how, certain: false });
        else if (saving && arg.type === "Literal") sites.push({ name: String(arg.value), how, certain: false });
      }
    },
  });
  return sites;
}
