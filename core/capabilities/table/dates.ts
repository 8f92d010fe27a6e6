/** A date as ISO text under each order of day, month and year with which it can be read. */
export type DateReading = {
  dmy?: string;
  mdy?: string;
  ymd?: string;
};

/** Days that every year has, in the form that needs no change. */
export const ISO_DAY = /^\d{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30))$/;
const NUMERIC = /^(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)\.?(.*)$/;
const WEEKDAY = String.raw`(?:\p{L}{2,12}\.?,? )?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er|\.)?`;
const MONTH = String.raw`(?<month>\p{L}{3,10})\.?`;
const YEAR = String.raw`(?<year>\d{4}|\d\d)(?<rest>\D.*)?`;
const DAY_MONTH = new RegExp(`^${WEEKDAY}${DAY}(?:[-/ ]| de )?${MONTH}(?:[-/ ]|, | de )?${YEAR}$`, "u");
const MONTH_DAY = new RegExp(`^${WEEKDAY}${MONTH}[-/ ]${DAY}(?:[-/ ]|, ?)${YEAR}$`, "u");
const TIME =
  /^(?:T|,? +| at |:)(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?(?:([ap])\.?m\.?|Uhr)? ?(Z|UTC|GMT)?([-+]\d\d(?::?\d\d)?|(?<=[CT])[-+]\d(?::\d\d)?)?$/i;
/** Brokers follow the day on which something was booked with the day from which it counts. */
export const QUALIFIED = /^(.{6,}?),? \(?(?:as (?:of|at|on)|eff\.?|effective|value|valuta):? (.{6,}?)\)?$/i;
const DAY_MS = 86_400_000;
/** Days from a spreadsheet's day zero to 1970. */
const EPOCH_DAYS = 25_569;

/**
 * ISO text where the order is beyond doubt; undefined when the text is not a date. Forms that could as well be a
 * version, a sort code or a plain number (1.2.10, 12-10-11, 20260403) count only where a date is `expected`.
 */
export function readDate(text: string, expected: boolean): string | DateReading | undefined {
  if (ISO_DAY.test(text)) return text;
  if (text.length < 5 || text.length > 64 || !/[\d０-９]{2}/.test(text)) return;
  const plain = /^[ -~]*$/.test(text) ? text : text.normalize("NFKC").replace(/^(\d{4})年(\d+)月(\d+)日/, "$1-$2-$3");
  const qualified = QUALIFIED.exec(plain);
  if (qualified) return readDate(qualified[2], expected) && readDate(qualified[1], expected);
  const numeric = NUMERIC.exec(plain);
  if (!numeric) return readNamed(plain) ?? (expected ? readDigits(plain) : undefined);
  const [, a, mark, b, c, rest] = numeric;
  if (a.length === 4) return iso(a, b, c, rest);
  const short = c.length < 4;
  const mayBeCode = short && !rest && (mark === "-" || mark === "." && plain.length < 8);
  if (mayBeCode && !expected) return;
  const dmy = iso(c, b, a, rest);
  const mdy = iso(c, a, b, rest);
  const ymd = short ? iso(a, b, c, rest) : undefined;
  return (dmy ?? mdy ?? ymd) && { dmy, mdy, ymd };
}

/** A spreadsheet's day count as an ISO date and time. It counts a 29 February 1900 that never was. */
export function fromSerial(days: number): string {
  const ms = Math.round((days + (days < 60 ? 1 : 0) - EPOCH_DAYS) * DAY_MS);
  return new Date(ms).toISOString().replace(/(\.000)?Z$/, "");
}

export function toSerial(isoDate: string): number {
  return Date.parse(isoDate.length > 10 ? isoDate + "Z" : isoDate) / DAY_MS + EPOCH_DAYS;
}

function readDigits(text: string): string | undefined {
  if (/^(?:19|20)\d{6}$/.test(text)) return iso(text.slice(0, 4), text.slice(4, 6), text.slice(6), "");
  if (/^[2-5]\d{4}(?:\.\d+)?$/.test(text)) return fromSerial(Number(text)).replace("T00:00:00", "");
}

function readNamed(text: string): string | undefined {
  const parts = (DAY_MONTH.exec(text) ?? MONTH_DAY.exec(text))?.groups;
  const month = parts && monthNumber(parts.month.toLowerCase());
  return month ? iso(parts.year, month, parts.day, parts.rest ?? "") : undefined;
}

let months: Map<string, string> | undefined;

function monthNumber(name: string): string | undefined {
  if (!months) {
    months = new Map([["mrz", "3"], ["mrt", "3"]]);
    for (const language of ["sv", "nl", "pt", "it", "es", "fr", "de", "en"]) {
      const format = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
      for (let month = 1; month <= 12; month++) {
        const full = format.format(Date.UTC(2000, month - 1)).toLowerCase();
        for (const length of [3, 4, 5, full.length]) months.set(full.slice(0, length), String(month));
      }
    }
    months.delete("jui"); // juin or juillet
  }
  return months.get(name);
}

function iso(yearText: string, monthText: string, dayText: string, rest: string): string | undefined {
  const month = Number(monthText);
  const day = Number(dayText);
  if (yearText.length % 2 === 1 || month < 1 || month > 12 || day < 1) return;
  const year = yearText.length === 4 ? yearText : (yearText < "50" ? "20" : "19") + yearText;
  if (day > 28 && day > new Date(Date.UTC(Number(year), month, 0)).getUTCDate()) return;
  const time = rest && isoTime(rest);
  return time === undefined ? undefined : `${year}-${two(month)}-${two(day)}${time}`;
}

function isoTime(text: string): string | undefined {
  const match = TIME.exec(text);
  if (!match) return;
  const [, hours, minutes, seconds = "00", fraction = "", half, utc, offset] = match;
  const hour = half ? Number(hours) % 12 + (half.toLowerCase() === "p" ? 12 : 0) : Number(hours);
  if (Number(hours) > (half ? 12 : 23) || minutes > "59" || seconds > "59") return;
  return `T${two(hour)}:${minutes}:${seconds}${fraction.replace(",", ".")}${isoZone(offset ?? (utc && "+00"))}`;
}

/** From an offset such as +2, +0530 or -08:00. */
function isoZone(offset: string | undefined): string {
  if (!offset) return "";
  const [, sign, hours, minutes = "00"] = /^([-+])(\d\d?):?(\d\d)?$/.exec(offset)!;
  const zone = `${sign}${two(Number(hours))}:${minutes}`;
  return zone === "+00:00" ? "Z" : zone;
}

function two(n: number): string {
  return n < 10 ? "0" + n : String(n);
}
