export type Refs = ReturnType<typeof createRefs>;

/** Numbers the controls that a scan shows: e1, e2, … */
export function createRefs() {
  const elements = new Map<string, WeakRef<Element>>();
  const known = new WeakMap<Element, { ref: string; name: string }>();
  const counter = { last: 0 };

  /** Frameworks use one element again for something else. It is then another control, unless only a count changed. */
  const isSame = (a: string, b: string) => a.replace(/\(\d+\)/g, "") === b.replace(/\(\d+\)/g, "");

  function refOf(element: Element, name: string): string {
    const old = known.get(element);
    if (old && isSame(old.name, name)) return old.ref;
    const ref = `e${++counter.last}`;
    known.set(element, { ref, name });
    elements.set(ref, new WeakRef(element));
    return ref;
  }

  /** What the ref was given to, unless that has gone or has a newer one. */
  function elementOf(ref: string): Element | undefined {
    const element = elements.get(ref)?.deref();
    return element && known.get(element)!.ref === ref ? element : undefined;
  }

  /** The name that a control had when it got its ref. */
  const nameOf = (element: Element) => known.get(element)!.name;

  return { counter, isSame, refOf, elementOf, nameOf };
}
