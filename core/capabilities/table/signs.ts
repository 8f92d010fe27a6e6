/** Some banks give every amount as positive, and show in some other way where the money went. A sum would be wrong. */
import { quote } from "../arguments.ts";
import type { Report } from "./report.ts";
import type { TypedColumn } from "./survey.ts";
import { BALANCE_WORD } from "./totals.ts";

/** The words with which a column says which way money went. */
const OUT =
  /^(?:d|db|dr|dbit|d[eé]b[ie]to?|af|s|soll|out|outgoing|exp|expense|obciążenie|uttag|withdrawal|sent|ausgabe|belastung|cargo|gasto|uscita|dare|расход|支出?|出金|借|출금|-)\.?$/;
const IN =
  /^(?:c|k|cr|crdt|[ck]r[eé]dito?|bij|h|haben|in|incoming|inc|income|uznanie|insättning|deposit|received|refund|einnahme|gutschrift|abono|ingreso|entrata|avere|приход|доход|收入?|入金|贷|입금|\+)\.?$/;

export function warnOfUnsignedAmounts(columns: TypedColumn[], report: Report): void {
  const numbers = columns.filter(({ type }) => type === "number");
  const amounts = numbers.filter(({ name }) => !BALANCE_WORD.test(name));
  if (amounts.length === 0 || amounts.some(({ survey: { sums } }) => sums[1] < 0 || sums[3] < 0)) return;
  const balance = numbers.find((one) => !amounts.includes(one) && amounts.some((amount) => movesBothWays(one, amount)));
  const side = columns.find(namesSides) ?? balance;
  const column = (side ?? amounts.find(hasSomePlus))?.name;
  if (column === undefined) return;
  const clue = side ? `column ${quote(column)} says which` : `only a plus in column ${quote(column)} shows which not`;
  const choices = side ? [] : [{ label: "See the plus signs", options: { types: { [column]: "text" as const } } }];
  report.warn("sign", { what: `The amounts have no sign; ${clue} to subtract in a sum`, column, choices });
}

function namesSides({ name, type, survey }: TypedColumn): boolean {
  if (type !== "text") return false;
  const hasBoth = (words: string[]) => words.some((word) => OUT.test(word)) && words.some((word) => IN.test(word));
  if (hasBoth(name.toLowerCase().split(/[ /_]+/))) return true;
  const cells = [...new Set(survey.head.map((cell) => String(cell).toLowerCase()))];
  if (cells.length === 1) return /^(?:cr|dr|credit|debit)\.?$/.test(cells[0]);
  const words = cells.map((cell) => cell.replace(/^(?:money|paid|cash|transfer) /, ""));
  // One letter may be a size or a grade, unless the column holds just the two that belong together.
  const isWord = words.some((word) => (OUT.test(word) || IN.test(word)) && /..|\P{ASCII}/u.test(word));
  return hasBoth(words) && words.length <= (isWord ? 8 : 2);
}

function hasSomePlus({ survey: { head } }: TypedColumn): boolean {
  return head.some((cell) => /^\D*\+|\+$/.test(String(cell))) &&
    head.some((cell) => /^[^+]*[1-9][^+]*$/.test(String(cell)));
}

/** Whether each amount is a step of the balance, some up and some down. This holds in any language. */
function movesBothWays(balance: TypedColumn, amount: TypedColumn): boolean {
  if (balance.survey.filled !== amount.survey.filled) return false;
  const [balances, amounts] = [balance, amount].map(({ survey, convert }) =>
    survey.head.map((cell) => Number(convert(cell)))
  );
  const steps = balances.slice(1).map((value, i) => value - balances[i]);
  // The newest row may come first or last.
  const fits = (offset: number) => steps.every((step, i) => Math.abs(Math.abs(step) - amounts[i + offset]) < 0.005);
  return steps.some((step) => step > 0) && steps.some((step) => step < 0) && (fits(0) || fits(1));
}
