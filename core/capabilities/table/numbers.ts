/** A number under each decimal mark with which it can be read. */
export type NumberReading = {
  "."?: number;
  ","?: number;
  /** A currency, "%", or "CR" or "DR" for an amount marked as a credit or a debit. */
  unit?: string;
};

const [MINUS, POINT, ZERO] = [..."-.0"].map((character) => character.charCodeAt(0));
const CODES = "EUR|USD|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|BRL|MXN|ZAR|SGD|HKD|KRW|TRY|AED";
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|${CODES}|Rs\.?|Rp\.?|S?Fr\.|kr\.?|zł|Kč|Ft|円|元`;
const AMOUNT = new RegExp(
  String.raw`^([-+(]?) ?(${CURRENCY})? ?([-+(]?) ?([.,]?\d(?:[\d.,' ]*\d)?)(e[-+]?\d+|E[-+]\d+|(?<=[.,]\d+)E\d+)?` +
    String.raw`(?:[.,]--?|\.(?!\d))? ?([-+)]?) ?(${CURRENCY}|%)? ?([-+)]|[CD][Rr]|(?<=,\d\d.*)[SHCD])?$`,
  "u",
);
/** How a spreadsheet's accounting format shows zero. */
const DASH = new RegExp(String.raw`^(?:(?:${CURRENCY})\s*-|-\s*(?:${CURRENCY}))$`, "u");
/** All the marks around an amount, joined. Credit and debit are also Haben and Soll. */
const POSITIVE = /^(?:|\+|CR?|H)$/;
const NEGATIVE = /^(?:-|\(\)|DR?|S)$/;
// Thousands come in threes, or in India in twos above the first three.
const WITH_POINT = /^(\d*|[1-9]\d{0,2}(?:[,' ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/;
const WITH_COMMA = /^(\d*|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,(\d+))?$/;

/** Digits that name something: a postcode with its zero, a phone number, an IP address, an id too long for a double. */
export function isCode(text: string): boolean {
  if (text.length < 11 && text[0] !== "0") return false;
  return /^(?:0\d+|-?\d{16,}|\+\d{10,}|[12]?\d?\d(?:\.[12]\d\d){3})$/.test(text);
}

/** A bare number where both decimal marks agree; undefined when the text is not a number. */
export function readNumber(text: string): number | NumberReading | undefined {
  // The commonest forms come first, for speed.
  const simple = readSimpleNumber(text);
  if (simple !== undefined) return simple;
  if (/^-?\d+\.(?:|\d\d?|\d{4,})$/.test(text)) return { ".": Number(text) || 0 };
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

  const sign = POSITIVE.test(marks) ? 1 : -1;
  const side = sign > 0 ? "CR" : "DR";
  const unit = /[A-Z]/.test(marks) ? side : suffix ?? prefix;
  const under = (pattern: RegExp) => {
    const parts = pattern.exec(digits);
    if (!parts) return;
    const power = Number(exponent.slice(1)) - (unit === "%" ? 2 : 0);
    const value = sign * Number(`0${parts[1].replace(/\D/g, "")}.${parts[2] ?? 0}e${power}`);
    return Number.isFinite(value) ? value || 0 : undefined;
  };
  const point = under(WITH_POINT);
  const comma = under(WITH_COMMA);
  return point === undefined && comma === undefined ? undefined : { ".": point, ",": comma, unit };
}

/** Reads up to 15 digits with a minus sign and a point, unless the point could as well mark thousands. */
function readSimpleNumber(text: string): number | NumberReading | undefined {
  const start = text.charCodeAt(0) === MINUS ? 1 : 0;
  if (text.length === start || text.length - start > 15) return;
  let digits = 0;
  let scale = 0;
  for (let i = start; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code >= ZERO && code <= ZERO + 9) {
      digits = digits * 10 + code - ZERO;
      scale *= 10;
    } else if (code === POINT && scale === 0 && i > start) scale = 1;
    else return;
  }
  const signed = start ? 0 - digits : digits;
  if (scale === 0) return signed;
  return scale === 1000 ? undefined : { ".": signed / scale };
}
