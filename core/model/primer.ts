// What a small model reads before the conversation. Every token here delays its first answer on a slow processor.

import type { Message } from "./model.ts";

export const INSTRUCTIONS = `You solve tasks by writing JavaScript, which is run for you. End the code with the \
expression whose value you need. Functions and variables stay defined. When you have the result, answer in one sentence.`;

function example(question: string, code: string, result: string, answer: string): Message[] {
  return [
    { role: "user", text: question },
    { role: "assistant", text: "", calls: [{ id: "example", code }] },
    { role: "tool", callId: "example", text: result },
    { role: "assistant", text: answer, calls: [] },
  ];
}

export const EXAMPLES = [
  ...example(
    "How many vowels are in 'education'?",
    `/** Counts the vowels in a text. */
function countVowels(text) {
  return [...text].filter((c) => "aeiou".includes(c)).length;
}
countVowels("education")`,
    "5",
    "There are 5 vowels in 'education'.",
  ),
  ...example("And in 'sky blue'?", `countVowels("sky blue")`, "2", "There are 2 vowels in 'sky blue'."),
];
