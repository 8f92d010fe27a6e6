/** MathML as a line of plain text, in which an exponent, an index or a fraction stays what it is. */
import { type Element, elementsOf, textOf } from "./html.ts";

export function mathText(element: Element): string {
  const parts = elementsOf(element).map(mathText);
  const [first = "", second = "", third = ""] = parts.map(grouped);
  switch (element.name) {
    case "msup":
    case "mover":
      return `${first}^${second}`;
    case "msub":
    case "munder":
      return `${first}_${second}`;
    case "msubsup":
    case "munderover":
      return `${first}_${second}^${third}`;
    case "mfrac":
      return `(${first}/${second})`;
    case "msqrt":
      return `sqrt(${parts.join("")})`;
    case "mroot":
      return `${first}^(1/${second})`;
    case "mfenced":
      return `(${parts.join(", ")})`;
    case "mtable":
      return `[${parts.join("; ")}]`;
    case "mtr":
      return parts.join(", ");
    // The others say the same again, as TeX or for another program.
    case "semantics":
      return parts[0] ?? "";
    case "mphantom":
      return "";
    default:
      return parts.length ? parts.join("") : textOf(element).replace(/[\u2061-\u2064]/g, " ").replace(/\s+/g, " ");
  }
}

function grouped(text: string): string {
  return /^(-?[\d.]+|\p{L}+|.|\([^()]*\))$/u.test(text) ? text : `(${text})`;
}
