/** A value with contents, read one entry at a time so that only what is printed is visited. */
interface Shape {
  /** What stands before the bracket: a class name, a size, an error's message. */
  title: string;
  brackets: "[]" | "{}";
  size: number;
  entries(): Iterable<Entry>;
}

/** `label` is a property's name, `key` a Map's key; `text` stands in for a value; `span` counts a run of holes. */
interface Entry {
  label?: string;
  key?: [unknown];
  value?: unknown;
  text?: string;
  span?: number;
}

/**
 * Makes the printer: one line, as a console would write it, in about `budget` characters. What does not fit keeps its
 * shape. It calls no getter and consumes no iterator. Like a part, it travels as its own text.
 */
export function createInspect(): (value: unknown, budget: number) => string {
  const MAX_DEPTH = 32;
  const SMALLEST = 24;
  const { getOwnPropertyDescriptor, getPrototypeOf } = Object;
  const ancestors: unknown[] = [];
  const shapes = new Map<object, Shape | string>();

  const count = (n: number) => String(n).replace(/\B(?=(\d{3})+$)/g, ",");

  /** Keeps the head and the tail, and says the length. */
  function clip(text: string, room: number, write: (text: string) => string = String): string {
    room = Math.max(room, SMALLEST);
    const all = text.length <= room && write(text);
    if (all !== false && all.length <= room) return all;
    for (let keep = Math.max(Math.min(room, text.length) - SMALLEST, 9);; keep = Math.floor(keep * 0.7)) {
      const head = text.slice(0, Math.ceil(keep * 0.7)).replace(/[\ud800-\udbff]$/, "");
      const tail = text.slice(text.length - Math.floor(keep * 0.3)).replace(/^[\udc00-\udfff]/, "");
      const short = `${write(head)}…${write(tail)} (${count(text.length)} chars)`;
      if (short.length <= room || keep <= 9) return short;
    }
  }

  /** Reads a property, own or inherited, unless that would run a getter. */
  function peek(object: unknown, key: PropertyKey): unknown {
    for (let depth = 0; object && depth < MAX_DEPTH; depth++, object = getPrototypeOf(object)) {
      const found = getOwnPropertyDescriptor(object, key);
      if (found) return found.value;
    }
  }

  function textAt(object: unknown, key: PropertyKey): string {
    const value = peek(object, key);
    return typeof value === "string" ? value : "";
  }

  function property(object: object, key: string | symbol): Entry {
    const { value, get, set } = getOwnPropertyDescriptor(object, key) ?? {};
    const name = typeof key === "symbol"
      ? `[${clip(String(key), 200)}]`
      : key.length < 200 && /^([\p{L}_$][\p{L}\d_$]*|\d+)$/u.test(key)
      ? key
      : clip(key, 200, JSON.stringify);
    return { label: `${name}: `, value, text: get ? "[Getter]" : set && "[Setter]" };
  }

  function ownKeys(object: object): (string | symbol)[] {
    const symbols = Object.getOwnPropertySymbols(object).filter((key) =>
      getOwnPropertyDescriptor(object, key)?.enumerable
    );
    return (Object.keys(object) as (string | symbol)[]).concat(symbols);
  }

  function record(title: string, object: object, keys = ownKeys(object)): Shape {
    function* entries() {
      for (const key of keys) yield property(object, key);
    }
    return { title, brackets: "{}", size: keys.length, entries };
  }

  function list(title: string, items: ArrayLike<unknown>): Shape {
    // Named properties, such as those of a match, can be found only by listing every index.
    const named = items.length > 100 ? [] : ownKeys(items).filter((key) => !/^\d+$/.test(String(key)));
    let present: string[] | undefined;
    function* entries() {
      for (let index = 0; index < items.length;) {
        if (Object.hasOwn(items, index)) {
          yield { ...property(items, String(index++)), label: "" };
          continue;
        }
        present ??= Object.keys(items);
        const span = Number(present.find((key) => Number(key) > index) ?? items.length) - index;
        yield { text: `<${count(span)} empty>`, span };
        index += span;
      }
      for (const key of named) yield property(items, key);
    }
    return { title, brackets: "[]", size: items.length + named.length, entries };
  }

  function collection(name: string, items: Map<unknown, unknown> | Set<unknown>): Shape {
    const keyed = items instanceof Map;
    const prototype = keyed ? Map.prototype : Set.prototype;
    const size: number = Reflect.get(prototype, "size", items);
    function* entries(): Iterable<Entry> {
      for (const [key, value] of Reflect.apply(prototype.entries, items, [])) {
        yield keyed ? { key: [key], value } : { value };
      }
    }
    return { title: `${name}(${count(size)})`, brackets: "{}", size, entries };
  }

  function error(name: string, value: Error): Shape | string {
    const given = textAt(value, "name");
    const message = textAt(value, "message");
    const title = `[${given && given !== "Error" ? given : name}${message && ": "}${message}]`;
    const keys = new Set([...ownKeys(value), ...["cause", "errors"].filter((key) => Object.hasOwn(value, key))]);
    for (const key of ["name", "message", "stack"]) keys.delete(key);
    return keys.size ? record(title, value, [...keys]) : title;
  }

  function describe(value: object): Shape | string {
    if (typeof value === "function") {
      const kind = getOwnPropertyDescriptor(value, "prototype")?.writable === false &&
          /^class\b/.test(Function.prototype.toString.call(value))
        ? "class"
        : textAt(value, Symbol.toStringTag) || "Function";
      const title = `[${kind} ${textAt(value, "name") || "(anonymous)"}]`;
      const keys = ownKeys(value).filter((key) => key !== "name");
      return keys.length ? record(title, value, keys) : title;
    }
    const prototype = getPrototypeOf(value);
    const name = textAt(peek(prototype, "constructor"), "name");
    const tag = textAt(value, Symbol.toStringTag);
    const custom = peek(prototype, Symbol.for("lambkin.inspect"));
    if (typeof custom === "function") {
      const standIn = custom.call(value);
      return typeof standIn === "string" ? `${name} ${JSON.stringify(standIn)}` : record(name, standIn);
    }
    if (Array.isArray(value)) return list(name === "Array" ? "" : name, value);
    if (value instanceof Error) return error(name, value);
    if (value instanceof Map || value instanceof Set) return collection(name, value);
    if (value instanceof Date) return Date.prototype.toJSON.call(value) ?? "Invalid Date";
    if (value instanceof RegExp) return RegExp.prototype.toString.call(value);
    if (value instanceof ArrayBuffer) return list(`${name}(${count(value.byteLength)})`, new Uint8Array(value));
    if (value instanceof DataView) return `${name}(${count(value.byteLength)})`;
    if (ArrayBuffer.isView(value)) return list(`${name}(${count((value as Uint8Array).length)})`, value as Uint8Array);
    if (value instanceof Promise) return "Promise { <await it> }";
    if (/^Weak|(Iterator|Generator|Iterator Helper)$/.test(tag)) return `[${tag}]`;
    for (const box of [Number, String, Boolean, BigInt, Symbol]) {
      if (value instanceof box) return `[${name} ${fit(Reflect.apply(box.prototype.valueOf, value, []), 200)}]`;
    }
    return record(prototype ? name === "Object" ? tag : name : tag || "[null prototype]", value);
  }

  /** Text for what has no contents to list, a shape for the rest. */
  function look(value: unknown): Shape | string {
    if (typeof value === "bigint") {
      // Decimal digits take quadratic time to find.
      if (BigInt.asIntN(32768, value) === value) return `${value}n`;
      return `[BigInt of about ${count(Math.round(value.toString(16).length * Math.log10(16)))} digits]`;
    }
    if (Object(value) !== value) return Object.is(value, -0) ? "-0" : String(value);
    if (ancestors.includes(value)) return "[Circular]";
    const object = value as object;
    if (!shapes.has(object)) shapes.set(object, describe(object));
    return shapes.get(object)!;
  }

  function wrap({ title, brackets }: Shape, items: string[], room: number): string {
    const inside = items.length ? ` ${items.join(", ")} ` : "";
    return `${title && clip(title, room) + " "}${brackets[0]}${inside}${brackets[1]}`;
  }

  /** Nothing, if the entry's key is too long for the room. */
  function labelOf(entry: Entry, room: number, print = whole): string | undefined {
    if (!entry.key) return entry.label ?? "";
    const key = print(entry.key[0], room);
    return key && `${key} => `;
  }

  /** Every entry in full, or nothing as soon as they outgrow the room. */
  function listAll(shape: Shape, room: number): string | undefined {
    const items: string[] = [];
    let left = room - shape.title.length - 2;
    for (const entry of shape.entries()) {
      if (left < 0) return;
      const label = labelOf(entry, left);
      if (label === undefined) return;
      const text = entry.text ?? whole(entry.value, left - label.length - 2);
      if (text === undefined) return;
      items.push(label + text);
      left -= label.length + text.length + 2;
    }
    if (left >= 0) return wrap(shape, items, room);
  }

  /** Every key, if they take at most half of the room: small values in full, and the rest shared among the large. */
  function listKeys(shape: Shape, room: number): string[] | undefined {
    if (shape.brackets === "[]" || shape.size * 8 > room) return;
    const rows = Array.from(shape.entries(), (entry) => ({ ...entry, label: labelOf(entry, room / shape.size) }));
    if (rows.some((row) => row.label === undefined)) return;
    let left = rows.reduce((left, row) => left - row.label!.length - 2 - (row.text?.length ?? 0), room);
    if (left < room / 2) return;
    let large = rows.filter((row) => row.text === undefined);
    for (let pass = 0; pass < 2; pass++) {
      const share = Math.max(left / large.length, SMALLEST);
      for (const row of large) left -= (row.text = whole(row.value, share))?.length ?? 0;
      large = large.filter((row) => row.text === undefined);
    }
    if (left < large.length * SMALLEST * 0.75) return;
    large.forEach((row, index) => {
      const others = large.length - index - 1;
      // The first gets more, as a sample of the rest.
      row.text = fit(row.value, Math.max(left / (others + 1), index ? 0 : (left - others * SMALLEST) / 4));
      left -= row.text.length;
    });
    return rows.map((row) => `${row.label}${row.text}`);
  }

  /** The first entries, none taking much over a third of the room, then how many are left. */
  function listFirst(shape: Shape, room: number): string[] {
    const items: string[] = [];
    let left = room - `… ${count(shape.size)} more`.length;
    let unseen = shape.size;
    for (const entry of shape.entries()) {
      const share = Math.max(left / unseen, room / 3.3);
      const label = labelOf(entry, share / 2, fit)!;
      const text = label + (entry.text ?? fit(entry.value, share - label.length));
      if (items.length && text.length > left) break;
      items.push(text);
      left -= text.length + 2;
      unseen -= entry.span ?? 1;
    }
    return unseen > 0 ? [...items, `… ${count(unseen)} more`] : items;
  }

  function shorten(shape: Shape, room: number): string {
    const titleRoom = room * 0.7;
    const left = room - Math.min(shape.title.length, titleRoom) - 4;
    if (left >= SMALLEST && ancestors.length <= MAX_DEPTH) {
      return wrap(shape, listKeys(shape, left) ?? listFirst(shape, left), titleRoom);
    }
    const size = shape.brackets === "[]" && !shape.title ? ` ${count(shape.size)} items` : "";
    return wrap(shape, shape.size ? [`…${size}`] : [], titleRoom).replace("{ … }", "{…}");
  }

  function visit<T>(value: unknown, onText: (text: string) => T, onShape: (shape: Shape) => T): T {
    const depth = ancestors.length;
    try {
      const shape = look(value);
      if (typeof shape === "string") return onText(shape);
      ancestors.push(value);
      return onShape(shape);
    } catch {
      return onText("[unreadable]");
    } finally {
      ancestors.length = depth;
    }
  }

  /** The value with nothing left out, if that fits. */
  function whole(value: unknown, room: number): string | undefined {
    const ifFits = (text: string) => text.length <= room ? text : undefined;
    if (typeof value === "string") return ifFits(value) === undefined ? undefined : ifFits(JSON.stringify(value));
    return visit(value, ifFits, (shape) => ancestors.length > MAX_DEPTH ? shorten(shape, 0) : listAll(shape, room));
  }

  function fit(value: unknown, room: number): string {
    if (typeof value === "string") return clip(value, room, JSON.stringify);
    return whole(value, Math.max(room, SMALLEST)) ??
      visit(value, (text) => clip(text, room), (shape) => shorten(shape, room));
  }

  return (value, budget) => {
    try {
      return fit(value, budget);
    } finally {
      shapes.clear();
    }
  };
}
