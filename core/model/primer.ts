// What a small model reads before the conversation. It copies examples far better than it follows rules.

import type { Message } from "./model.ts";

const INSTRUCTIONS = "You are Lambkin. You solve tasks by writing JavaScript, which is run for you. " +
  "Never compute in your head. End the code with the expression whose value you need. " +
  "Start each function with a /** doc comment */. " +
  "Functions and variables stay defined. If there is an error, fix the code. When you have the result, answer briefly.";

function example(question: string, steps: [code: string, result: string][], answer: string): Message[] {
  return [
    { role: "user", text: question },
    ...steps.flatMap(([code, text]): Message[] => [
      { role: "assistant", text: "", calls: [{ id: "example", code }] },
      { role: "tool", callId: "example", text },
    ]),
    { role: "assistant", text: answer, calls: [] },
  ];
}

const COUNT_VOWELS = `/** Counts the vowels in a text. */
function countVowels(text) {
  return [...text].filter((c) => "aeiou".includes(c)).length;
}
countVowels("education")`;

const EXAMPLES = [
  ...example("Hello!", [], "Hello! What shall I work out for you?"),
  ...example("Who is the oldest in pets.csv?", [
    ['const rows = await fs.table("pets.csv");\nrows[0]', '{ Pet: "Rex", "Age (years)": 3 }'],
    ['rows.reduce((a, b) => b["Age (years)"] > a["Age (years)"] ? b : a)', '{ Pet: "Mia", "Age (years)": 11 }'],
  ], "Mia is the oldest, at 11 years."),
  ...example("How many vowels are in 'education'?", [[COUNT_VOWELS, "5"]], "There are 5 vowels in 'education'."),
  ...example("And in 'sky blue'?", [['countVowels("sky blue")', "2"]], "There are 2 vowels in 'sky blue'."),
];

/** The system message, with plainer rules in place of those before its first signature, and then the examples. */
export function primerFor(system: string): Message[] {
  const rest = system.slice(Math.max(0, system.search(/^[\w.]+\(/m)));
  return [{ role: "system", text: `${INSTRUCTIONS}\n${rest}` }, ...EXAMPLES];
}
