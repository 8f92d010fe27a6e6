import type { Call } from "../capability.ts";

/** State that the host calls of one eval share. It goes with the eval's event. */
export function perEval<State>(make: () => State): (call: Call) => State {
  const states = new WeakMap<object, State>();
  return ({ runtime }) => {
    const running = runtime.session.path.findLast(({ type }) => type === "eval")!;
    if (!states.has(running)) states.set(running, make());
    return states.get(running)!;
  };
}
