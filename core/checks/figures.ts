/** Finds the figures in an answer that nothing the model has read accounts for. */

interface Figure {
  /** As the answer writes it. */
  text: string;
  /** What it may mean: `1.250` is one number in London and another in Berlin. */
  readings: Reading[];
}

/** Any number within `slack` of `value` rounds to it. */
type Reading = { value: number; slack: number };

const NUMBER = /\d{1,3}(?:[ '’\u00a0\u202f]\d{3})+(?:[.,]\d+)?(?!\d)|\d+(?:[.,]\d+)*/g;
/** Digits in these are no claim about the data. */
const NOT_CLAIMS = {
  code: /```[^]*?(```|$)|`[^`\n]*`/g,
  addresses: /https?:\/\/\S+/g,
  listNumbers: /^[ \t#*>|]*\d+[.)]\s/gm,
  lineNumbers: /\blines? \d+([-–]\d+)?/gi,
  // Three capitals before a figure are its currency.
  names: /(?<![\p{sc=Latin}\d_])(?![A-Z]{3}\d)[\p{sc=Latin}_]+[-./]?\d[\w.]*/gu,
  times: /(?<![\w.])\d\d?(:\d\d)+(?!\d)/g,
};
const SCALES: [RegExp, number][] = [
  [/^ ?(%|percent)/i, 0.01],
  [/^ ?(k\b|kb\b|thousand)/i, 1e3],
  [/^ ?(m\b|mb\b|mio\b|million)/i, 1e6],
  [/^ ?(bn?\b|gb\b|billion)/i, 1e9],
  [/^ ?ki?b\b/i, 2 ** 10],
  [/^ ?mi?b\b/i, 2 ** 20],
  [/^ ?gi?b\b/i, 2 ** 30],
  [/^ ?(s|secs?|seconds)\b/, 1e3],
];
const MAX_FIGURES = 300;
const MAX_OPERANDS = 30;

function readingsOf(text: string): Reading[] {
  const digits = text.replace(/[^\d.,]/g, "");
  return [[".", ","], [",", "."]].flatMap(([point, group]) => {
    const [whole, fraction = "", more] = digits.split(point);
    const isGrouped = whole.split(group).slice(1).every((part, at, all) =>
      part.length === 3 || (part.length === 2 && at < all.length - 1)
    );
    const value = Number(`${whole.replaceAll(group, "")}.${fraction}`);
    return more === undefined && isGrouped && !isNaN(value) ? { value, slack: 0.5 / 10 ** fraction.length } : [];
  });
}

function figuresIn(answer: string): Figure[] {
  const prose = Object.values(NOT_CLAIMS).reduce((text, pattern) => text.replace(pattern, " "), answer);
  return Array.from(prose.matchAll(NUMBER).take(MAX_FIGURES), ({ 0: text, index }) => {
    const isRough = /(about|around|roughly|approximately|nearly|almost|over|under|than|~|≈)\s*\W{0,3}$/i
      .test(prose.slice(Math.max(0, index - 20), index));
    const zeros = isRough ? /0*$/.exec(text.slice(-20).replace(/\D/g, ""))![0].length : 0;
    const plain = readingsOf(text).map(({ value, slack }) => ({
      value,
      slack: isRough ? slack * 2 * 10 ** zeros : slack,
    }));
    const unit = prose.slice(index + text.length, index + text.length + 12);
    const scaled = SCALES.filter(([sign]) => sign.test(unit))
      .flatMap(([, scale]) => plain.map(({ value, slack }) => ({ value: value * scale, slack: slack * scale })));
    return { text, readings: [...plain, ...scaled] };
  }).filter(({ readings }) => readings.length);
}

/** In output, a comma or a space may part two numbers as well as group the digits of one. */
function numbersIn(evidence: string): number[] {
  const written = new Set([NUMBER, /\d+(\.\d+)?/g, /\d+/g].flatMap((pattern) => evidence.match(pattern) ?? []));
  const exponents = (evidence.match(/\d(\.\d+)?e[-+]?\d+/g) ?? []).map(Number);
  return [...exponents, ...[...written].flatMap(readingsOf).map(({ value }) => value)];
}

function isAmong(numbers: number[], { readings }: Figure): boolean {
  return readings.some(({ value, slack }) => numbers.some((number) => Math.abs(number - value) <= slack * 1.000001));
}

/** Gives what one step of arithmetic makes of these numbers. */
function derivedFrom(operands: number[]): number[] {
  const total = operands.reduce((sum, number) => sum + number, 0);
  const pairs = operands.flatMap((a) => operands.flatMap((b) => [a + b, a - b, a * b, a / b, Math.abs(a - b) / b]));
  return [total, ...pairs, ...operands.map((a) => a / total)];
}

/**
 * A figure is accounted for if a number in the evidence rounds to it, or if it follows rightly from the answer's other
 * figures. Whole numbers up to `countable` are taken to be things that the model counted.
 */
export function unsupportedFigures(answer: string, evidence: string, countable: number): string[] {
  const figures = figuresIn(answer);
  const numbers = figures.length ? numbersIn(evidence) : [];
  const { true: held = [], false: rest = [] } = Object.groupBy(figures, (figure) => `${isAmong(numbers, figure)}`);
  const operands = [...new Set(held.map(({ readings }) => readings[0].value))].slice(0, MAX_OPERANDS);
  const derived = derivedFrom(operands);
  const isCount = ({ text }: Figure) => /^\d+$/.test(text) && (Number(text) <= countable || text === "100");
  return [...new Set(rest.filter((figure) => !isCount(figure) && !isAmong(derived, figure)).map(({ text }) => text))];
}
