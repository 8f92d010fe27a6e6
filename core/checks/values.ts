/** What is known of an expression without running it. */
import type { Function as FunctionNode } from "acorn";
import type { Scalar, Shape } from "./shape.ts";

export type Conversion = (text: string) => string;

type Known =
  /** Data from a host call, after these changes to its text. */
  | { shape: Shape; conversions: Conversion[] }
  /** A response or a text that holds this JSON. */
  | { json: Shape }
  /** A list that the code made. */
  | { items: Value }
  | { literal: Scalar }
  | { node: FunctionNode; scope: Scope };

/** All that an expression may be, or undefined if it may be anything. */
export type Value = Known[] | undefined;

const MAX_ALTERNATIVES = 200;

export function union(...values: Value[]): Value {
  const all = values.includes(undefined) ? undefined : [...new Set(values.flatMap((value) => value!))];
  return all && all.length <= MAX_ALTERNATIVES ? all : undefined;
}

export function listOf(items: Value): Value {
  return [{ items }];
}

export function itemsOf(list: Value): Value {
  return list && union(...list.map((one): Value => {
    if ("items" in one) return one.items;
    if (!("shape" in one) || !one.shape.counts.lists) return undefined;
    return one.shape.items ? [{ shape: one.shape.items, conversions: [] }] : [];
  }));
}

/** Gives nothing unless the value is certain to be data from host calls. */
export function shapesOf(value: Value): Shape[] | undefined {
  return value?.every((one) => "shape" in one) ? [...new Set(value.map(({ shape }) => shape))] : undefined;
}

export function literalOf(value: Value): Scalar | undefined {
  return value?.length === 1 && "literal" in value[0] ? value[0].literal : undefined;
}

export class Scope {
  readonly #names = new Map<string, Value>();

  constructor(private readonly outer?: Scope) {}

  has(name: string): boolean {
    return this.#names.has(name) || Boolean(this.outer?.has(name));
  }

  get(name: string): Value {
    return this.#names.has(name) ? this.#names.get(name) : this.outer?.get(name);
  }

  declare(name: string, value: Value): void {
    this.#names.set(name, value);
  }

  /** An assignment may not have run, so the variable may also still hold what it did. */
  widen(name: string, value: Value): void {
    if (this.outer && !this.#names.has(name)) return this.outer.widen(name, value);
    this.#names.set(name, this.#names.has(name) ? union(this.#names.get(name), value) : value);
  }
}
