/**
 * Describes the start of a value, for replay to compare with the record. Transcripts store its fingerprint, so what
 * it returns must never change; that is why printing, which may improve, is not used. It runs no getters.
 */
export function createSample(): (value: unknown) => string {
  const { getOwnPropertyDescriptor, getPrototypeOf, keys, prototype } = Object;
  const { isArray } = Array;
  return (root) => {
    let left = 200;
    function sample(value: unknown): string {
      left--;
      if (typeof value === "string") {
        // The frames of a stack trace name lines of the prelude, which differ between releases and builds.
        const text = value.length < 20_000 && value.includes("    at ") ? value.replace(/ {4}at .*\n?/g, "") : value;
        return `s${text.length}:${text.slice(0, 100)}${text.slice(-100)}`;
      }
      if (typeof value === "function" || typeof value === "symbol" || typeof value === "bigint") return typeof value;
      if (typeof value !== "object" || value === null) return `${value}`;
      const names = isArray(value) ? undefined : getPrototypeOf(value) === prototype ? keys(value) : [];
      const length = (names ?? value as unknown[]).length;
      let text = `[${length}`;
      for (let i = 0; i < length && left > 0; i++) {
        text += `,${names?.[i] ?? ""}=${sample(getOwnPropertyDescriptor(value, names?.[i] ?? i)?.value)}`;
      }
      return text + "]";
    }
    try {
      return sample(root);
    } catch {
      return "unreadable";
    }
  };
}
