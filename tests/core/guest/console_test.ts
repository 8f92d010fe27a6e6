import { createInspect } from "../../../core/guest/inspect.ts";
import { consolePart } from "../../../core/guest/web/console.ts";
import { assertValues } from "./compare.ts";

/** The part, in the sandbox, with its lines kept where a snippet can return them. */
const SETUP = `var lines = [];
  var out = (${consolePart.install})({ host, log: (line) => lines.push(line), inspect: (${createInspect})() }).console; 0`;

function assertLogged(cases: [code: string, lines: string[]][]): Promise<void> {
  return assertValues([
    [SETUP, 0],
    ...cases.map(([code, lines]): [string, string[]] => [`${code}; lines.splice(0)`, lines]),
  ]);
}

Deno.test("the console writes strings raw, other values printed, and fills in formats", () =>
  assertLogged([
    [`out.log("a", ["b"], 1n); out.error(new Error("x")); out.log()`, [`a [ "b" ] 1n`, "[Error: x]", ""]],
    [`out.log("%s: %d%% %i %o%c!", "a", 1.5, "7px", "b", "color: red", 0)`, [`a: 1.5% 7 "b"! 0`]],
    [`out.log("100%% %s"); out.log("%s %s", "%s")`, ["100%% %s", "%s %s"]],
    [`out.dir("a"); out.trace(1)`, [`"a"`, "Trace: 1"]],
    [`out.assert(true, "no"); out.assert(0, "got %d", 2)`, ["Assertion failed: got 2"]],
    [`out.group("g"); out.log("a\\nb"); out.groupEnd(); out.log("c")`, ["g", "  a\n  b", "c"]],
    [`out.count(); out.count(); out.countReset(); out.count()`, ["default: 1", "default: 2", "default: 1"]],
    [`out.time("t"); out.timeEnd("t"); out.timeEnd("t"); lines[0] = lines[0].replace(/\\d+/, "N")`, [
      "t: Nms",
      "t: no such timer",
    ]],
  ]));

Deno.test("console.table writes a line a row, and counts the rows it leaves out", () =>
  assertLogged([
    [`out.table([{ a: 1, b: "x|y" }, { c: [1] }])`, [`(index) | a | b | c\n0 | 1 | "x|y" | \n1 |  |  | [ 1 ]`]],
    [`out.table({ x: { a: 1, b: 2 } }, ["b"]); out.table(new Map([["k", 1]]))`, [
      "(index) | b\nx | 2",
      "(index) | value\nk | 1",
    ]],
    [`out.table(new Array(1000).fill(0)); lines[0] = lines[0].slice(-22)`, ["99 | 0\n… 900 more rows"]],
  ]));
