/** `help`: what exists here, and the signature, doc and source of any of it. */
import type { Call, Capability } from "../capability.ts";
import type { Host } from "../guest/part.ts";
import type { Runtime } from "../runtime.ts";
import { unmarked } from "../sandbox/edits.ts";
import { oneLine } from "../text.ts";

/** What only the heap knows: the names of the session's functions, and the text of the one that was asked about. */
type Heap = { names: string[]; source?: string };

export const help: Capability = {
  name: "help",
  signature: "help(nameOrWords?): string",
  doc: "With nothing, lists what exists here. With a name, gives its signature, doc and source. With words, searches.",
  risk: "read",
  plan: ([words, heap], call) => ({
    summary: `help ${words ?? ""}`,
    run: () => answer(String(words ?? "").trim().replace(/^host\.|\(.*\)$/g, "") || undefined, heap as Heap, call),
  }),
  guest: (call: (words: unknown, heap: Heap) => unknown, host: Host) =>
    function help(topic: unknown) {
      const own = new Map(
        Object.keys(globalThis).map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)!.value] as const)
          .filter(([name, value]) => typeof value === "function" && value !== host[name]),
      );
      const [member] = typeof topic === "object" && topic ? Object.values(topic).filter((f) => /\./.test(f?.name)) : [];
      const words = typeof topic === "function"
        ? [...own].find(([, value]) => value === topic)?.[0] ?? topic.name
        : member?.name.split(".")[0] ?? topic;
      return call(words, { names: [...own.keys()], source: own.get(words) && String(own.get(words)) });
    },
};

async function answer(words: string | undefined, heap: Heap, call: Call): Promise<string> {
  const { runtime } = call, all = [...runtime.capabilities.values()];
  const entry = ({ signature, doc }: Capability) => `${signature}\n  ${doc}`.trimEnd();
  const join = (parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n\n");
  const listed = all.filter(({ listing }) => listing !== "none");

  const named = listed.filter(({ name }) => `.${name}.`.includes(`.${words}.`));
  const defined = words && heap.source && await definition(runtime, words, heap.source);
  if (defined) return join([defined, ...named.map((one) => `The built-in: ${entry(one)}`)]);
  const [recalled, ...added] = await Promise.all([
    runtime.recall.help(words),
    ...(named.length ? named : all).map((one) => one.help?.(words, call)),
  ]);
  if (!words) {
    const own = heap.names.length > 0 && `Defined in this session: ${oneLine(heap.names.join(", "), 1000)}`;
    return join([
      listed.map(({ signature }) => signature).join("\n"),
      runtime.secrets.describe(),
      own,
      recalled,
      ...added,
    ]);
  }
  if (named.length) return join([...named.map(entry), words === "secret" && runtime.secrets.describe(), ...added]);
  if (heap.source) return recalled ?? unmarked(heap.source);

  const terms = words.toLowerCase().match(/[\p{L}\d]{3,}/gu) ?? [];
  const score = (text: string) => terms.filter((term) => text.toLowerCase().includes(term)).length;
  const best = Math.max(1, ...listed.map((one) => score(entry(one))));
  const own = heap.names.filter(score).join(", ");
  return join([
    recalled,
    own && `Defined in this session: ${oneLine(own, 1000)}`,
    ...added,
    ...listed.filter((one) => score(entry(one)) === best).slice(0, 3).map(entry),
  ]) || `Nothing matches ${JSON.stringify(words)}. help() lists what exists.`;
}

/** A function as it was written, with its doc comment, which the heap does not keep. */
async function definition({ session }: Runtime, name: string, inHeap: string): Promise<string | undefined> {
  const { definitionsOf, parseSnippet } = await import("../sandbox/compile.ts");
  const bare = (text: string) => text.replace(/\s/g, ""), current = bare(unmarked(inHeap));
  for (const event of session.path.toReversed()) {
    if (event.type !== "eval" || !event.code.includes(name)) continue;
    const definitions = await parseSnippet(event.code).then(definitionsOf, () => []);
    const found = definitions.findLast((one) => one.name === name && bare(one.source).includes(current));
    if (found) return found.source;
  }
}
