/** A home with many skills, facts and drafts. Those that are not the labelled ones combine everyday words, as near misses. */
import { indexed } from "../../core/skills/drafts/make_draft.ts";
import { Drafts } from "../../memory/drafts.ts";
import type { Store } from "../../memory/store.ts";
import { REWORDED } from "./reworded_requests.ts";

const VERBS = "count list find sum check export chart compare merge send clean rank".split(" ");
const THINGS = ("orders invoices customers errors products tickets payments emails files links employees servers " +
  "packages responses subscribers photos commits shipments expenses students").split(" ");
const ASPECTS = "month region status owner size date category priority".split(" ");
const SOURCES = ["a CSV file", "a log file", "the API", "an Excel workbook", "a web page", "the database", "a folder"];
const CITIES = "Berlin Oslo Lima Kyoto Accra Perth Quito Porto Delhi Tunis".split(" ");

const capital = (word: string) => word[0].toUpperCase() + word.slice(1);

/** It has `size` skills, and as many facts up to a thousand. */
export async function fillHome(store: Store, size: number): Promise<void> {
  const skills = REWORDED.map(([signature, doc]) => [signature, doc]);
  for (let i = 0; skills.length < size; i++) {
    const verb = VERBS[i % 12], thing = THINGS[Math.floor(i / 12) % 20], round = Math.floor(i / 240);
    const aspect = ASPECTS[(round + i % 240) % 8];
    const name = `${verb}${capital(thing)}By${capital(aspect)}${round < 8 ? "" : round}`;
    skills.push([`${name}(source)`, `${capital(verb)}s the ${thing} in ${SOURCES[i % 7]}, by ${aspect}.`]);
  }
  for (const [signature, doc] of skills) {
    const name = signature.split("(")[0];
    await store.write(
      `skills/${name}.js`,
      `/** ${doc} */\nexport default function ${signature} {\n  return "${name}";\n}\n`,
    );
  }
  const facts = Array.from({ length: Math.min(size, 1000) }, (_, i) => ({
    id: i + 1,
    at: 0,
    text: i
      ? `The ${CITIES[i % 10]} team keeps report ${i} of its ${THINGS[i % 19]} in ${SOURCES[i % 7]}.`
      : "My name is Ada.",
  }));
  await store.write("facts/facts.json", JSON.stringify({ format: 1, lastId: facts.length, facts }));
}

/** Drafts about tables of like columns, a hundred to a session. The first totals orders-1.csv by region. */
export async function addDrafts(store: Store, size: number): Promise<void> {
  const drafts = new Drafts(store);
  for (let i = 0; i < size; i++) {
    const thing = THINGS[Math.floor(i / 12) % 20];
    const aspect = ASPECTS[(Math.floor(i / 240) + 1) % 8];
    const name = `${thing}-${i + 1}.csv`;
    const prompt = `${i ? VERBS[i % 12] : "total"} the ${thing} in ${name} by ${aspect}${
      i ? ` for ${CITIES[i % 10]}` : ""
    }`;
    const code = `const sums = {};\nfor (const row of await fs.table("${name}")) ` +
      `sums[row.${aspect}] = (sums[row.${aspect}] ?? 0) + row.amount;\nsums`;
    const inputs = [{ name, columns: ["date", aspect, "amount"] }];
    const work = { steps: [{ code, output: "{}" }], effects: [], access: [], profiles: [] };
    await drafts.update(indexed({ session: `s${Math.floor(i / 100)}`, id: i + 1, at: i, prompt, inputs, ...work }));
  }
}
