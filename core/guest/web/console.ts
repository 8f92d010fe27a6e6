import type { Part } from "../part.ts";

export const consolePart: Part = {
  provides: ["console"],
  install: (kernel) => {
    const VALUE_CHARS = 4000;
    const CELL_CHARS = 100;
    const counts = new Map<string, number>();
    const started = new Map<string, number>();
    let indent = "";

    const show = (value: unknown) => typeof value === "string" ? value : kernel.inspect(value, VALUE_CHARS);

    function substitute(letter: string, value: unknown): string {
      if (letter === "c") return "";
      if (letter === "s") return show(value);
      if (/[dif]/.test(letter) && typeof value !== "bigint") {
        const text = typeof value === "string" || typeof value === "number" ? String(value) : "";
        value = letter === "i" ? parseInt(text) : parseFloat(text);
      }
      return kernel.inspect(value, VALUE_CHARS);
    }

    function lineOf(values: unknown[]): string {
      if (typeof values[0] === "string" && values.length > 1) {
        const first = (values.shift() as string).replace(
          /%([sdifoOjc%])/g,
          (all, letter) => letter === "%" ? "%" : values.length ? substitute(letter, values.shift()) : all,
        );
        values.unshift(first);
      }
      const text = values.map(show).join(" ");
      return indent ? text.replace(/^/gm, indent) : text;
    }

    const log = (...values: unknown[]) => kernel.log(lineOf(values));
    const warn = (...values: unknown[]) => kernel.log(lineOf(values), true);

    function cell(value: unknown): string {
      const plain = typeof value === "string" && value.length <= CELL_CHARS && !/[|\n\r]/.test(value);
      return plain ? value : kernel.inspect(value, CELL_CHARS);
    }

    /** Without padding or rules, which would cost a model more tokens than the data. */
    function table(data: unknown, columns?: string[]): void {
      if (typeof data !== "object" || !data) return log(data);
      const all: unknown[] | Map<unknown, unknown> = Array.isArray(data) || data instanceof Map
        ? data
        : data instanceof Set
        ? [...data]
        : new Map(Object.entries(data));
      const rows: [unknown, Record<string, unknown>][] = [];
      for (const [key, row] of all.entries()) {
        const hasFields = typeof row === "object" && row && Object.keys(row).length;
        if (rows.push([key, hasFields ? row as Record<string, unknown> : { value: row }]) === 100) break;
      }
      const names = columns ?? [...new Set(rows.flatMap(([, row]) => Object.keys(row)))];
      const lines = [["(index)", ...names].map(cell).join(" | ")];
      let room = VALUE_CHARS;
      for (const [key, row] of rows) {
        lines.push([key, ...names.map((name) => Object.hasOwn(row, name) ? row[name] : "")].map(cell).join(" | "));
        if ((room -= lines.at(-1)!.length) < 0) break;
      }
      const unseen = (Array.isArray(all) ? all.length : all.size) - lines.length + 1;
      log(lines.join("\n") + (unseen ? `\n… ${unseen} more rows` : ""));
    }

    function group(...values: unknown[]): void {
      if (values.length) log(...values);
      indent += "  ";
    }

    function timeLog(label = "default", ...values: unknown[]): void {
      const start = started.get(label);
      log("%s:", label, start === undefined ? "no such timer" : `${kernel.host.Date.now() - start}ms`, ...values);
    }

    const console = {
      log,
      info: log,
      warn,
      error: warn,
      debug: log,
      table,
      group,
      groupCollapsed: group,
      groupEnd: () => void (indent = indent.slice(2)),
      dir: (value: unknown) => log(kernel.inspect(value, VALUE_CHARS)),
      trace: (...values: unknown[]) => warn("Trace:", ...values),
      assert(holds: unknown, ...values: unknown[]): void {
        const message = typeof values[0] === "string" ? `: ${values.shift()}` : "";
        if (!holds) warn(`Assertion failed${message}`, ...values);
      },
      count(label = "default"): void {
        counts.set(label, (counts.get(label) ?? 0) + 1);
        log("%s:", label, counts.get(label));
      },
      countReset: (label = "default") => void counts.delete(label),
      time: (label = "default") => void started.set(label, kernel.host.Date.now()),
      timeLog,
      timeEnd(label = "default"): void {
        timeLog(label);
        started.delete(label);
      },
      clear(): void {},
    };
    return { console };
  },
};
