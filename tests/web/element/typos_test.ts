import assert from "node:assert/strict";
import { termsOf } from "../../../memory/search.ts";
import { Vocabulary } from "../../../web/element/typos.ts";

const TEXT = "The transcript of a sandbox. A proxy pays refunds. Installation, form from cat.";
const vocabulary = new Vocabulary([TEXT], (stem) => termsOf(TEXT).includes(` ${stem} `));

Deno.test("a word that the site lacks stands for the nearest that it has, and any other for itself alone", () => {
  const meant = {
    "transcirpt": "transcript",
    "sandbx": "sandbox",
    "proxi": "proxy",
    "how does the Proxxy work": "proxy",
    "refnud": "refunds",
    "instalatoin": "installation",
    "transc": "transcript",
    "form": "",
    "cut": "",
    "zebra": "",
    "": "",
  };
  for (const [typed, word] of Object.entries(meant)) assert.equal(vocabulary.alternatives(typed).join(), word, typed);
});
