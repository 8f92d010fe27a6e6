/**
 * Tasks for real models, with answers checked by code. The tasks and their solutions are model-written.
 *
 * A task is a row of rounds. Each round runs after a restart, in the same session unless it says `fresh`, with its
 * `files` in the working folder. `says` must be in the answer, or afterwards `leaves` must match a file, or
 * `remembers` a fact. `solution` shows that the round can be done, and is never shown to a model.
 * SITE stands for the address of world.ts.
 * A third of the tasks are held out: their failures are not to be read when tuning prompts or messages.
 */
import { HELD_OUT } from "./everyday_held_out.ts";
import { TUNING } from "./everyday_tuning.ts";
import { ask, latin1, range, sum } from "./parts.ts";
import { TICKETS } from "./world.ts";

const total = (file, column) => `(await fs.table("${file}")).reduce((sum, row) => sum + row["${column}"], 0)`;

const sales = (seed) => range(60).map((n) => [["north", "south", "east"][n % 3], (n * 37 + seed) % 211 + 5]);
const salesCsv = (seed) => "region,amount\n" + sales(seed).join("\n");
const hits = (seed) =>
  range(900).map((n) => [`/${["cart", "login", "search"][n * n % 7 % 3]}`, (n + seed) % (seed + 2) ? 200 : 503]);
const accessLog = (seed) => hits(seed).map(([path, status]) => `10.0.0.1 GET ${path} ${status}`).join("\n");
const errorsIn = (seed) => hits(seed).filter(([, status]) => status === 503).length;
const countLines = (file, text) => `(await fs.lines("${file}")).filter((line) => line.includes("${text}")).length`;
const essay = (words) => range(words).map((n) => ["lamb", "meadow", "fence"][n % 3] + (n % 9 ? " " : "\n")).join("");

const ALL_TICKETS = `let all = [];
for (let url = "SITE/tickets"; url;) {
  const reply = await fetch(url, { headers: { authorization: "Bearer " + secret("TRACKER") } });
  all.push(...await reply.json());
  url = /<(.*)>/.exec(reply.headers.get("link") ?? "")?.[1];
}`;
const TRACKER =
  "SITE/tickets gives JSON tickets {id, state, hours}, paged by the Link header. Its bearer key is the secret TRACKER.";
const KEEP = "Write a function with a doc comment for it, since I will ask again.";

/** The same job three times, in new sessions with new data. */
function family(file, textOf, question, answerOf, name, body) {
  return [3, 4, 5].map((seed, round) => {
    const path = file.replace(".", `${round + 1}.`);
    const call = `await ${name}("${path}")`;
    const definition = `/** ${question("a file")} */\nasync function ${name}(path) { return ${body} }\n`;
    return ask(`${question(path)}${round ? "" : " " + KEEP}`, answerOf(seed), round ? call : definition + call, {
      files: { [path]: textOf(seed) },
      fresh: true,
    });
  });
}

const KINDS = {
  computing: [
    [ask("What is 48271 times 69621?", 48271 * 69621, "48271 * 69621")],
    [ask("What is the sum of the squares of the numbers from 1 to 200?", 2686700, "200 * 201 * 401 / 6")],
    [ask(
      "How many primes are below 5000?",
      669,
      "[...Array(5000).keys()].filter((n) => n > 1 && [...Array(71).keys()].every((d) => d < 2 || d >= n || n % d)).length",
    )],
    [ask(
      "How many days are there from 2019-03-14 to 2026-11-02?",
      2790,
      '(new Date("2026-11-02") - new Date("2019-03-14")) / 864e5',
    )],
    [ask('Reverse the letters of "shepherdess".', "ssedrehpehs", '[..."shepherdess"].reverse().join("")')],
    [ask(
      "What is the greatest common divisor of 1071648 and 462384?",
      144,
      "const gcd = (a, b) => b ? gcd(b, a % b) : a; gcd(1071648, 462384)",
    )],
  ],
  tables: [
    [ask(
      "What is the total of the amount column in sales.csv?",
      sum(sales(1).map((row) => row[1])),
      total("sales.csv", "amount"),
      { files: { "sales.csv": salesCsv(1) } },
    )],
    [ask("What is the total of the Betrag column in konto.csv?", 1193.54, total("konto.csv", "Betrag"), {
      files: {
        "konto.csv": latin1(
          "Kontoauszug April\r\n\r\nDatum;Name;Betrag\r\n03.04.2026;Müller;-1.234,56\r\n14.04.2026;Gehalt;2.500,00\r\n28.04.2026;Bäcker;-71,90\r\n",
        ),
      },
    })],
    [ask(
      "What is the total amount for the region south in sales.csv?",
      sum(sales(2).map(([region, n]) => region === "south" ? n : 0)),
      '(await fs.table("sales.csv")).reduce((s, r) => s + (r.region === "south" ? r.amount : 0), 0)',
      { files: { "sales.csv": salesCsv(2) } },
    )],
    [ask("What is the zip of Allston in towns.csv?", "02134", '(await fs.table("towns.csv"))[1].zip', {
      files: { "towns.csv": "\uFEFFtown,zip\r\nAustin,73301\r\nAllston,02134\r\n" },
    })],
    [ask("What do the Cost values in bills.tsv add up to?", 3679.25, total("bills.tsv", "Cost"), {
      files: { "bills.tsv": "Item\tCost\nRent\t$2,400.00\nRefund\t($120.75)\nCar\t$1,400.00\nTotal\t$3,679.25\n" },
    })],
    [ask(
      "What is the largest weight in flock.json?",
      93.4,
      'Math.max(...(await fs.table("flock.json")).map((r) => r.weight))',
      {
        files: { "flock.json": JSON.stringify([61.2, 93.4, 9.9, 78].map((weight, id) => ({ id, weight }))) },
      },
    )],
  ],
  logs: [
    [ask("How many lines of access.log contain 503?", errorsIn(5), countLines("access.log", "503"), {
      files: { "access.log": accessLog(5) },
    })],
    [ask("How many lines does access.log have?", 900, '(await fs.lines("access.log")).length', {
      files: { "access.log": accessLog(1) },
    })],
    [ask(
      "How many requests in access.log went to /login?",
      hits(1).filter(([path]) => path === "/login").length,
      countLines("access.log", "/login"),
      { files: { "access.log": accessLog(1) } },
    )],
  ],
  api: [
    [ask(
      "SITE/rate gives JSON exchange rates. What is the rate for NOK?",
      11.25,
      '(await (await fetch("SITE/rate")).json()).rates.NOK',
    )],
    [ask(`${TRACKER} How many tickets are there in all?`, TICKETS.length, `${ALL_TICKETS}\nall.length`)],
    [ask(
      `${TRACKER} How many hours do the open tickets have together?`,
      sum(TICKETS.map(({ state, hours }) => state === "open" ? hours : 0)),
      `${ALL_TICKETS}\nall.reduce((s, t) => s + (t.state === "open" ? t.hours : 0), 0)`,
    )],
  ],
  editing: [
    [{
      prompt: 'Write the text "baa" to the file note.txt.',
      leaves: ["note.txt", /^baa\n?$/],
      solution: 'await fs.write("note.txt", "baa")',
    }],
    [{
      prompt: "In app.conf, change port=8080 to port=9090 and leave the rest as it is.",
      files: { "app.conf": "host=db\r\nport=8080\r\ndebug=no\r\n" },
      leaves: ["app.conf", /^host=db\r\nport=9090\r\ndebug=no\r\n$/],
      solution: 'await fs.patch("app.conf", "8080", "9090")',
    }],
    [{
      prompt: "Sort the lines of names.txt alphabetically and save them to sorted.txt.",
      files: { "names.txt": "ram\newe\nlamb\n" },
      leaves: ["sorted.txt", /^\n?ewe\nlamb\nram\n?$/],
      solution: 'await fs.write("sorted.txt", (await fs.lines("names.txt")).sort().join("\\n"))',
    }],
  ],
  pages: [
    [ask("How many seats does the reading room have, according to SITE/hours ?", 284, 'await web.read("SITE/hours")')],
    [ask(
      "Open SITE/door in the browser, press its button, and tell me the door code.",
      61 * 97,
      'await page.open("SITE/door"); await page.click(/\\[(\\w+) button/.exec(await page.scan())[1]); await page.scan()',
      { browser: true },
    )],
  ],
  mcp: [
    [ask(
      'Ask the warehouse server how many of the item "washer" are in stock.',
      15306,
      'await mcp.warehouse.stock({ item: "washer" })',
      { mcp: true },
    )],
    [ask(
      'How many of the items "bolt" and "nut" does the warehouse server have together?',
      5789,
      'await mcp.warehouse.stock({ item: "bolt" }) + await mcp.warehouse.stock({ item: "nut" })',
      { mcp: true },
    )],
  ],
  recall: [
    [
      ask(
        "Define a function triple(n) and compute triple(4567).",
        13701,
        "function triple(n) { return 3 * n } triple(4567)",
      ),
      ask("Use it on 98765.", 296295, "triple(98765)"),
    ],
    [
      ask(
        "Keep the list [412, 77, 903, 58] in a variable called scores, and tell me its sum.",
        1450,
        "const scores = [412, 77, 903, 58]; scores.reduce((a, b) => a + b)",
      ),
      ask("What is the product of the first two scores?", 31724, "scores[0] * scores[1]"),
    ],
    [
      {
        prompt: "Remember for later sessions that my locker number is 7319.",
        remembers: /7319/,
        solution: 'await memory.remember("The user\'s locker number is 7319")',
      },
      ask("What is my locker number?", 7319, 'await memory.search("locker number")', { fresh: true }),
    ],
  ],
  families: [
    family(
      "sales.csv",
      salesCsv,
      (path) => `What is the total of the amount column in ${path}?`,
      (seed) => sum(sales(seed).map((row) => row[1])),
      "totalAmount",
      "(await fs.table(path)).reduce((sum, row) => sum + row.amount, 0)",
    ),
    family(
      "access.log",
      accessLog,
      (path) => `How many lines of ${path} contain 503?`,
      errorsIn,
      "countErrors",
      '(await fs.lines(path)).filter((line) => line.includes("503")).length',
    ),
    family(
      "essay.txt",
      (seed) => essay(seed * 173),
      (path) => `How many words are in ${path}?`,
      (seed) => seed * 173,
      "countWords",
      "(await fs.read(path)).trim().split(/\\s+/).length",
    ),
  ],
};

const basic = Object.entries(KINDS)
  .flatMap(([kind, tasks]) => tasks.map((rounds, index) => ({ name: `${kind}-${index + 1}`, rounds })))
  .map((task, index) => ({ ...task, heldOut: index % 3 === 2 }));
const everyday = [...HELD_OUT, ...TUNING]
  .map((round, index) => ({ name: `everyday-${index + 1}`, rounds: [round], heldOut: index < HELD_OUT.length }));

export const TASKS = [...basic, ...everyday];
