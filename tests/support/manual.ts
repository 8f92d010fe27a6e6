import assert from "node:assert/strict";

/** The code blocks of one language in a page of the manual, each with the heading that it stands under. */
export function examplesIn(page: string, language: string): { heading: string; code: string }[] {
  const text = Deno.readTextFileSync(new URL(`../../docs/${page}`, import.meta.url));
  const examples = [];
  let heading = "";
  for (const [, title, kind, code] of text.matchAll(/^#+ (.*)|^```(\w*)\n([^]*?)^```/gm)) {
    heading = title ?? heading;
    if (kind === language) examples.push({ heading, code });
  }
  assert.ok(examples.length, `${page} has no ${language} example`);
  return examples;
}

export function exampleUnder(page: string, heading: string, language: string): string {
  const example = examplesIn(page, language).find((example) => example.heading === heading);
  assert.ok(example, `${page} has no ${language} example under "${heading}"`);
  return example.code;
}
