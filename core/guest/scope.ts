import type { HeapEntry, Loss } from "../sandbox/protocol.ts";
import type { Host, Kernel } from "./part.ts";

export interface Scope {
  host: Host;
  /** Makes a built-in, on `host` and, unless the session has taken the name, as a global. */
  provide(name: string, make: () => unknown): void;
  /** Readies the names that a snippet declares. */
  declare(names: string[]): void;
  /** Those of the names that hide a built-in. */
  shadowing(names: string[]): string[];
  /** What the names hold, without the values: the keys of objects and lists, or that it is text or a promise. */
  shapes(names: string[]): string[];
  /** Gives a skill its name, unless the session has its own definition and that is not to be overridden. */
  offer(name: string, skill: unknown, override?: boolean): void;
  forget(names: string[]): void;
  /** Makes each variable that a lost eval may have changed unreadable until it is assigned again. Gives their names. */
  lose(loss: Loss, onRead: (name: string) => void): string[];
  /** The session's variables that can hold much, those that look largest first. It lets go of `$_`. */
  holders(): string[];
  /** What the session has defined. Like `members`, it runs no getters. */
  list(inspect: Kernel["inspect"]): HeapEntry[];
  members(path: string[]): string[];
}

/** The one global scope. Declarations are its properties, which is what lets any name be declared again. */
export function createScope(): Scope {
  const { create, defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames, getPrototypeOf, hasOwn } = Object;
  const globals = globalThis as Host;
  const host: Host = create(null);
  const getters: Record<string, () => unknown> = create(null);
  const skills: Record<string, unknown> = create(null);
  for (const name of getOwnPropertyNames(globals)) host[name] = globals[name];

  const describe = (fields: PropertyDescriptor) => ({ __proto__: null, configurable: true, ...fields });
  const put = (name: string, value: unknown) =>
    defineProperty(globals, name, describe({ value, writable: true, enumerable: true }));
  function isOwn(name: string): boolean {
    const property = getOwnPropertyDescriptor(globals, name);
    if (!property || name[0] === "$" && (name === "$_" || name === "$lambkin")) return false;
    return name in getters ? property.get !== getters[name] : !(name in host) || !Object.is(property.value, host[name]);
  }

  function kindOf(value: unknown): string {
    if (value instanceof Promise) return "a promise";
    return typeof value === "string" ? "a string" : "";
  }

  function shapeOf(value: unknown, depth: number): string {
    const at = (key: string) => depth ? shapeOf(getOwnPropertyDescriptor(value, key)?.value, depth - 1) : "";
    if (Array.isArray(value)) {
      return `[${value.length} × ${at("0") || kindOf(getOwnPropertyDescriptor(value, 0)?.value) || "…"}]`;
    }
    if (typeof value !== "object" || !value || getPrototypeOf(value) !== Object.prototype) return "";
    const keys = Object.keys(value);
    const shown = keys.slice(0, 8).map((key) => at(key) ? `${key}: ${at(key)}` : key);
    return `{${shown.join(", ")}${keys.length > 8 ? ", …" : ""}}`;
  }

  function provide(name: string, make: () => unknown): void {
    const taken = isOwn(name) && name in host || name in skills || !(name in host) && hasOwn(globals, name);
    let made: [unknown] | undefined;
    const get = getters[name] = () => (made ??= [make()])[0];
    defineProperty(host, name, describe({ get, enumerable: true }));
    if (!taken) defineProperty(globals, name, describe({ get, set: (value) => put(name, value), enumerable: false }));
  }
  provide("host", () => host);

  const valueOf = (name: string): unknown => getOwnPropertyDescriptor(globals, name)?.value;

  /** Every object that some code names, and every value that it assigns to, also through the functions that it names. */
  function changedBy(code: string): string[] {
    const changed = new Set<string>();
    const texts = new Set([code]);
    const NAME = /(\+\+|--)?([\p{L}_$][\p{L}\d_$]*)(?=(\s*(?:\+\+|--|[-+*/%&|^?]*=(?![=>])|[\w\s,]*[\]}]\s*=[^=])|))/gu;
    for (const text of texts) {
      for (const [, before, name, after] of text.matchAll(NAME)) {
        if (!isOwn(name)) continue;
        const value = valueOf(name);
        if (typeof value === "function") texts.add(Function.prototype.toString.call(value));
        else if (typeof value === "object" && value || after || before) changed.add(name);
      }
    }
    return [...changed];
  }

  function lengthOf(value: unknown): number {
    if (value instanceof Map || value instanceof Set) return value.size;
    if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return value.byteLength / 100;
    if (typeof value === "string") return value.length / 100;
    if (Array.isArray(value)) return value.length;
    // Nothing cheap tells how much an object or a closure holds.
    return typeof value === "function" ? 1 : typeof value === "object" && value ? 1000 : 0;
  }

  return {
    host,
    provide,
    declare(names) {
      for (let i = 0; i < names.length; i++) if (!hasOwn(globals, names[i])) put(names[i], undefined);
    },
    shadowing: (names) => names.filter((name) => name in host && isOwn(name)),
    shapes: (names) =>
      names.flatMap((name) => {
        const value = getOwnPropertyDescriptor(globals, name)?.value;
        const shape = kindOf(value) || shapeOf(value, 2);
        return shape ? `${name} is ${shape.slice(0, 300)}` : [];
      }).slice(-3),
    offer(name, skill, override) {
      if (override || !isOwn(name) || globals[name] === undefined || globals[name] === skills[name]) {
        globals[name] = skills[name] = skill;
      }
    },
    forget(names) {
      for (const name of names) {
        if (name in host) globals[name] = host[name];
        else if (!Reflect.deleteProperty(globals, name)) globals[name] = undefined;
      }
    },
    lose({ code, declared }, onRead) {
      const variables = () =>
        getOwnPropertyNames(globals).filter((name) => isOwn(name) && typeof valueOf(name) !== "function");
      const names = [...new Set([...declared, ...code === undefined ? variables() : changedBy(code)])];
      for (const name of names) {
        const get = () => {
          onRead(name);
          throw new ReferenceError(`${name} is lost.`);
        };
        Reflect.defineProperty(globals, name, describe({ get, set: (value) => put(name, value), enumerable: false }));
      }
      globals.$_ = undefined;
      return names;
    },
    holders() {
      globals.$_ = undefined;
      return getOwnPropertyNames(globals).filter((name) => isOwn(name) && lengthOf(valueOf(name)))
        .sort((a, b) => lengthOf(valueOf(b)) - lengthOf(valueOf(a)));
    },
    list: (inspect) =>
      getOwnPropertyNames(globals).filter(isOwn).map((name) => {
        const { value, get } = getOwnPropertyDescriptor(globals, name)!;
        if (typeof value !== "function") return { name, kind: "value", text: get ? "(unknown)" : inspect(value, 300) };
        return {
          name,
          kind: skills[name] === value ? "skill" : "function",
          text: Function.prototype.toString.call(value),
        };
      }),
    members(path) {
      let value: unknown = globals;
      for (const key of path) {
        const builtIn = (value === host || value === globals && !isOwn(key)) && key in host;
        value = builtIn ? host[key] : getOwnPropertyDescriptor(Object(value), key)?.value;
      }
      const names: string[] = [];
      for (let at = value ?? null; at !== null && at !== Object.prototype; at = getPrototypeOf(at)) {
        const indexed = typeof at === "string" || ArrayBuffer.isView(at) || Array.isArray(at) && at.length > 0;
        if (!indexed) names.push(...getOwnPropertyNames(at).slice(0, 5000));
      }
      return [...new Set(names)].filter((name) => name !== "$lambkin").sort();
    },
  };
}
