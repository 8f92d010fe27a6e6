/** `page.*` as the prompt and the gate see it. All that it does is loaded with the first call. */
import { type Capability, lazy, type Risk } from "../../capability.ts";
import type { Drive } from "./driver.ts";
import type { PageName } from "./plans.ts";

const TARGET =
  'A ref from a scan ("e7"), or else, as in a skill, the name of a control or a CSS selector. Gives what changed.';

const FUNCTIONS = {
  open: ["(url): string", "read", "Goes to a web page in a real browser, and gives its scan."],
  scan: [
    "({find, from, chars, urls}?): string",
    "read",
    "The visible text, with controls as [e7 button: Save]. Long lists are folded: `find` gives the lines with some " +
    "words, `from` goes on at a line, `chars` sets the budget, `urls` adds where links lead.",
  ],
  click: ["(refOrName): string", "write", TARGET],
  type: [
    "(refOrName, text, {enter}?): string",
    "write",
    `Replaces a field's text, or picks a select's choice. For a password, pass secret("NAME"). ${TARGET}`,
  ],
  table: [
    "(indexOrSelector?): object[]",
    "read",
    "All rows of a table, the longest by default, as objects of text by heading.",
  ],
  wait: ["(text, {timeoutSeconds}?): string", "read", "Waits up to 30 s for a text to show, and gives the scan."],
  screenshot: ["(): Uint8Array", "read", "Shows you what the browser's window shows, and gives it as PNG bytes."],
  eval: ["(code): unknown", "dangerous", "Runs JavaScript in the page itself, and gives its last expression as JSON."],
} satisfies Record<PageName, [parameters: string, Risk, doc: string]>;

interface PageOptions {
  /** Whether there is a `page.eval`. */
  evaluate: boolean;
  /** The origin that the agent itself lives at, where it needs no grant to go. Such an agent has no screenshots. */
  home?: string;
}

export function pageFunctions(load: () => Promise<Drive>, { evaluate, home }: PageOptions): Capability[] {
  const plans = lazy(async () => {
    const [{ createPlans }, drive] = await Promise.all([import("./plans.ts"), load()]);
    return createPlans(drive, home);
  });
  const names = (Object.keys(FUNCTIONS) as PageName[])
    .filter((name) => (evaluate || name !== "eval") && (!home || name !== "screenshot"));
  return names.map((name) => {
    const [parameters, risk, doc] = FUNCTIONS[name];
    return {
      name: `page.${name}`,
      signature: `page.${name}${parameters}`,
      doc,
      risk,
      listing: "name",
      guest: name === "eval" ? evalStub : undefined,
      async plan(args, call) {
        return await (await plans())[name](args, call);
      },
    };
  });
}

/** A function crosses as its text, as those who know playwright expect. */
function evalStub(call: (code: unknown) => Promise<unknown>): unknown {
  return (code: unknown, ...args: unknown[]) =>
    call(typeof code === "function" ? `(${code})(...${JSON.stringify(args)})` : code);
}
