import { openToRead } from "./checks.ts";
import { type Command, misuse } from "./command.ts";
import { requireReplaceable, writeOutput } from "./files.ts";

const OWN_REPORT = /^<!doctype html>[^]{0,200}<meta name="generator" content="Lambkin report">/;

const namesPage = (words: string[]) => words.length === 1 && /\.html?$|^-$/i.test(words[0]);

export const command: Command = {
  usage: [["report FILE.html", "save the last turn as one page, with its tables, charts and code"]],
  fits: namesPage,
  async run(invocation) {
    if (!namesPage(invocation.words)) throw misuse("report takes one .html file. A browser prints that as a PDF.");
    const [file] = invocation.words;
    const { reportHtml } = await import("../../core/report/report.ts");
    const html = await reportHtml(await openToRead(invocation));
    if (file === "-") return { value: html };
    await requireReplaceable(file, "a report that Lambkin saved", OWN_REPORT);
    await writeOutput(file, html);
    return { value: { file }, text: `Saved the report to ${file}.` };
  },
};
