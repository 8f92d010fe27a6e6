/** What the name of a column says about it. */
import type { Cell } from "./grid.ts";

const AMOUNTS = "amount|balance|price|cost|value|rate|fee|debit|credit|quantity|qty|score|weight|salary|" +
  "betrag|saldo|preis|menge|montant|prix|importe?|importo|precio|valor|bedrag|belopp";
const OTHERS =
  "names?|surname|id|date|time|e-?mail|phone|address|city|country|region|type|category|status|description|" +
  "memo|notes?|payee|merchant|account|customer|employee|item|product|title|field|key|question|column|age|" +
  "datum|vorname|nom|libellé|nombre|fecha|concepto|nome|^data|naam|namn";
const endsWith = (words: string) => new RegExp(String.raw`(?:^|[ _.])(?:${words})\.?(?: ?\(.*\))?$`, "i");
const COLUMN = endsWith(`${AMOUNTS}|${OTHERS}`);
const AMOUNT = endsWith(AMOUNTS);
const CODE = endsWith("version|ver|release|build|section|chapter|clause|wbs|code|id|ref|sku");
const PERIOD = endsWith("periode?|month|week|quarter|monat|woche|mois|mes");
/** "Paid to date" is an amount. */
const DATE = /(?<![a-z]|[^a-z]to.)date(?![a-z])|datum|fecha|buchungstag|valuta|wertstellung/i;

/** How many cells are things that people call a column. It decides where the shape of the rows cannot. */
export function countNames(cells: Cell[]): number {
  return [...new Set(cells)].filter((cell) =>
    typeof cell === "string" && cell.length < 40 && cell.split(" ").length < 3 && COLUMN.test(cell)
  ).length;
}

/** What a cell looks like if its dots join parts, as in version 1.10 or period 2026.10, going by its column's name. */
export function dottedCodeForm(name: string): RegExp | undefined {
  const words = splitCamelCase(name);
  if (/[ _](?:per|by|this|last)[ _]/i.test(words)) return;
  if (PERIOD.test(words)) return /^(?:(?:19|20)\d\d\.\d\d?|\d\d?\.(?:19|20)\d\d)$/;
  return CODE.test(words) ? /^\d+(?:\.\d+)+$/ : undefined;
}

export function isDateName(name: string): boolean {
  return DATE.test(splitCamelCase(name));
}

function splitCamelCase(name: string): string {
  return name.replace(/([a-z])([A-Z])/g, "$1 $2");
}

/** A cell such as 3.10 in a column that also has 3.1, and that nothing marks as amounts. */
export function findTwin(name: string, cells: Cell[]): Cell | undefined {
  if (AMOUNT.test(name) || !cells.every((cell) => cell === null || /^\d+(?:\.[1-9]\d?)?$/.test(String(cell)))) return;
  const padded = cells.filter((cell) => typeof cell === "string" && /\.\d0$/.test(cell));
  const all = new Set(padded.length > 0 ? cells : []);
  return padded.find((cell) => all.has(String(cell).slice(0, -1)));
}
