/** A number under each decimal mark with which it can be read. */
export type NumberReading = {
  "."?: number;
  ","?: number;
  /** A currency, "%", or "CR" or "DR" for an amount marked as a credit or a debit. */
  unit?: string;
};

const CODES = "EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED";
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|${CODES}|Rs\.?|S?Fr\.|kr\.?|zł|Kč|Ft|円|元`;
const AMOUNT = new RegExp(
  String.raw`^([-+(]?) ?(${CURRENCY})? ?([-+(]?) ?([.,]?\d(?:[\d.,' ]*\d)?)(e[-+]?\d+|E[-+]\d+|(?<=[.,]\d+)E\d+)?` +
    String.raw`(?:[.,]--?)? ?([-+)]?) ?(${CURRENCY}|%)? ?([-+)]|[CD][Rr]|(?<=,\d\d.*)[SHCD])?$`,
  "u",
);
/** How a spreadsheet's accounting format shows zero. */
const DASH = new RegExp(String.raw`^(?:(?:${CURRENCY})\s*-|-\s*(?:${CURRENCY}))$`, "u");
/** All the marks around an amount, joined. Credit and debit are also Haben and Soll. */
const POSITIVE = /^(?:|\+|CR?|H)$/, NEGATIVE = /^(?:-|\(\)|DR?|S)$/;
// Thousands come in threes, or in India in twos above the first three.
const WITH_POINT = /^(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/;
const WITH_COMMA = /^(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?$/;

/** Digits that name something: a postcode with its zero, a phone number, an IP address, an id too long for a double. */
export function isCode(text: string): boolean {
  return /^(?:0\d+|-?\d{16,}|\+\d{10,}|[12]?\d?\d(?:\.[12]\d\d){3})$/.test(text);
}

/** A bare number where both decimal marks agree; undefined when the text is not a number. */
export function readNumber(text: string): number | NumberReading | undefined {
  // The commonest forms come first, for speed.
  if (/^-?\d{1,15}$/.test(text)) return Number(text) || 0;
  if (/^-?\d+\.(?:\d\d?|\d{4,})$/.test(text)) return { ".": Number(text) || 0 };
  if (/^-?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d\d?$/.test(text)) {
    return { ",": Number(text.replaceAll(".", "").replace(",", ".")) || 0 };
  }
  if (text.length > 48) return;
  if (!/[\d０-９]/.test(text)) return DASH.test(text) ? 0 : undefined;
  const plain = /^[ -~]*$/.test(text) ? text : text.normalize("NFKC").replace(/[−–‐]/g, "-").replace(/[’ʼ]/g, "'");
  const match = AMOUNT.exec(plain);
  if (!match) return;
  const [, first, prefix, second, digits, exponent = "", third, suffix, last = ""] = match;
  const marks = first + second + third + last.toUpperCase();
  if (!POSITIVE.test(marks) && !NEGATIVE.test(marks)) return;

  const sign = POSITIVE.test(marks) ? 1 : -1, side = sign > 0 ? "CR" : "DR";
  const unit = /[A-Z]/.test(marks) ? side : suffix ?? prefix;
  const under = (pattern: RegExp) => {
    const parts = pattern.exec(digits);
    if (!parts) return;
    const power = Number(exponent.slice(1)) - (unit === "%" ? 2 : 0);
    const value = sign * Number(`0${parts[1].replace(/\D/g, "")}.${parts[2] ?? 0}e${power}`);
    return Number.isFinite(value) ? value || 0 : undefined;
  };
  const point = under(WITH_POINT), comma = under(WITH_COMMA);
  return point === undefined && comma === undefined ? undefined : { ".": point, ",": comma, unit };
}
