/** Made-up bank statements, as untidy as real ones: a preamble, semicolons, day-first dates and decimal commas. */

/** Who, what for, how often in a month, and about how much. */
const HABITS: [payee: string, reference: string, times: number, amount: number][] = [
  ["Meadow Lettings", "Rent", 1, -840],
  ["Woolworks Ltd", "Salary", 1, 3120],
  ["Greenfield Market", "Card payment", 13, -34],
  ["Café Pâturage", "Card payment", 17, -6],
  ["Hillside Energy", "Direct debit", 1, -118],
  ["Valley Rail", "Ticket", 11, -15],
  ["The Crook & Bell", "Card payment", 5, -41],
  ["Corner Bakery", "Card payment", 15, -5],
  ["Fleece Outfitters", "Online order", 2, -68],
  ["Dog-ear Books", "Card payment", 3, -19],
  ["Bellwether Mobile", "Direct debit", 1, -24],
];

export function statement(month: number): File {
  let seed = month * 7919;
  // The Park-Miller generator, so that a month's statement is always the same.
  function random(): number {
    seed = seed * 48271 % 2147483647;
    return seed / 2147483647;
  }
  const two = (n: number) => String(n).padStart(2, "0");
  const money = (n: number) => n.toLocaleString("de", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  const payments = HABITS.flatMap(([payee, reference, times, amount]) =>
    Array.from({ length: times > 1 ? Math.round(times * (0.6 + random() * 0.8)) : 1 }, () => ({
      day: times > 1 ? 1 + Math.floor(random() * 30) : 1,
      fields: [payee, reference, money(times > 1 ? amount * (0.5 + random()) : amount)],
    }))
  ).sort((a, b) => a.day - b.day);
  const lines = [
    "Example Bank: a made-up statement",
    "",
    "Date;Payee;Reference;Amount (EUR)",
    ...payments.map(({ day, fields }) => [`${two(day)}.${two(month)}.2026`, ...fields].join(";")),
  ];
  return new File([lines.join("\r\n"), "\r\n"], `statement-2026-${two(month)}.csv`);
}
