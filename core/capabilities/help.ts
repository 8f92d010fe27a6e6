/** `help`: what exists here, and the signature, doc and source of any of it. */
import type { Call, Capability } from "../capability.ts";
import type { Host } from "../guest/part.ts";
import type { Session } from "../../memory/transcript/session.ts";
import { oneLine, paragraphs } from "../../memory/text.ts";

/** What only the heap knows: the names of the session's functions, and the text of the one that was asked about. */
type Heap = { names: string[]; source?: string };

/** What `help` draws on. */
export interface HelpSource {
  readonly session: Session;
  readonly capabilities: Map<string, Capability>;
  readonly recall: { help(words: string | undefined): Promise<string | undefined> };
}

export const help = (source: HelpSource): Capability => ({
  name: "help",
  signature: "help(nameOrWords?): string",
  doc: "With nothing, lists what exists here. With a name, gives its signature, doc and source. With words, searches.",
  risk: "read",
  plan: ([words, heap], call) => ({
    summary: `help ${words ?? ""}`,
    run: () =>
      answer(source, String(words ?? "").trim().replace(/^host\.|\(.*\)$/g, "") || undefined, heap as Heap, call),
  }),
  guest: (call: (words: unknown, heap: Heap) => unknown, host: Host) =>
    function help(topic: unknown) {
      const own = new Map(
        Object.keys(globalThis).map((name) => [name, Object.getOwnPropertyDescriptor(globalThis, name)!.value] as const)
          .filter(([name, value]) => typeof value === "function" && value !== host[name]),
      );
      // `help(fs)` names a namespace by its object, whose functions know their dotted names.
      const [member] = typeof topic === "object" && topic ? Object.values(topic).filter((f) => /\./.test(f?.name)) : [];
      const words = typeof topic === "function"
        ? [...own].find(([, value]) => value === topic)?.[0] ?? topic.name
        : member?.name.split(".")[0] ?? topic;
      return call(words, { names: [...own.keys()], source: own.get(words) && String(own.get(words)) });
    },
});

const entry = ({ signature, doc }: Capability) => `${signature}\n  ${doc}`.trimEnd();
const ownNames = (names: string[]) => names.length > 0 && `Defined in this session: ${oneLine(names.join(", "), 1000)}`;

async function answer(source: HelpSource, words: string | undefined, heap: Heap, call: Call): Promise<string> {
  const all = [...source.capabilities.values()];
  const listed = all.filter(({ listing }) => listing !== "none");
  const named = listed.filter(({ name }) => `.${name}.`.includes(`.${words}.`));
  const defined = words && heap.source && await definition(source.session, words, heap.source);
  if (defined) return paragraphs(defined, ...named.map((one) => `The built-in: ${entry(one)}`));

  const [recalled, ...added] = await Promise.all([
    source.recall.help(words),
    ...(named.length ? named : all).map((one) => one.help?.(words, call)),
  ]);
  const secrets = call.secrets.describe();
  if (!words) {
    const signatures = listed.map(({ signature }) => signature).join("\n");
    return paragraphs(signatures, secrets, ownNames(heap.names), recalled, ...added);
  }
  if (named.length) return paragraphs(...named.map(entry), words === "secret" && secrets, ...added);
  if (heap.source) return recalled ?? heap.source;

  const own = ownNames(heap.names.filter((name) => termsIn(name, words)));
  return paragraphs(recalled, own, ...added, ...bestMatches(listed.map(entry), words)) ||
    `Nothing matches ${JSON.stringify(words)}. help() lists what exists.`;
}

function termsIn(text: string, words: string): number {
  const terms = words.toLowerCase().match(/[\p{L}\d]{3,}/gu) ?? [];
  return terms.filter((term) => text.toLowerCase().includes(term)).length;
}

function bestMatches(entries: string[], words: string): string[] {
  const best = Math.max(1, ...entries.map((text) => termsIn(text, words)));
  return entries.filter((text) => termsIn(text, words) === best).slice(0, 3);
}

/** A function as it was written, with its doc comment, which the heap does not keep. */
async function definition(session: Session, name: string, inHeap: string): Promise<string | undefined> {
  const { definitionsOf, parseSnippet } = await import("../sandbox/compile/compile.ts");
  const bare = (text: string) => text.replace(/\s/g, "");
  const current = bare(inHeap);
  let searched = Infinity;
  do {
    for (const event of session.path.toReversed()) {
      if (event.type !== "eval" || event.id >= searched || !event.code.includes(name)) continue;
      const definitions = await parseSnippet(event.code).then(definitionsOf, () => []);
      const found = definitions.findLast((one) => one.name === name && bare(one.source).includes(current));
      if (found) return found.source;
    }
    searched = session.path[0]?.id;
  } while (await session.loadEarlier());
}
