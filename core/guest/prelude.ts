import { createCodec } from "./codec.ts";
import { createInspect } from "./inspect.ts";
import { boot, type Makers } from "./kernel.ts";
import { PARTS } from "./parts.ts";
import { createPending } from "./pending.ts";
import { seedableRandom } from "./random.ts";
import { createSample } from "./sample.ts";
import { createScope } from "./scope.ts";
import { createTracer } from "./tracer.ts";

const MAKERS: Makers = {
  createCodec,
  createInspect,
  createPending,
  createSample,
  createScope,
  createTracer,
  seedableRandom,
};

const INTRINSICS = `AggregateError,Array,ArrayBuffer,BigInt,Boolean,DataView,Date,Error,Function,Iterator,JSON,Map,Math,
Number,Object,Promise,Proxy,RangeError,Reflect,RegExp,Set,String,Symbol,SyntaxError,TypeError,Uint8Array,WeakMap,WeakSet,
decodeURIComponent,encodeURIComponent,globalThis,isFinite,isNaN,parseFloat,parseInt`;

/** The text of each lazy part, as an expression. `install` may have been written as a method or as a function. */
export const PART_SOURCES: string[] = PARTS.map(({ install }) =>
  /^install\b/.test(String(install)) ? `({${install}}).install` : `(${install})`
);

/**
 * The script that boots the guest. Its outer function binds the intrinsics for all guest code, lazy parts too. No long
 * text stands in brackets, since QuickJS reads ahead to each closing one to see whether a pattern or an arrow follows.
 */
export const PRELUDE = `0, function ({${INTRINSICS}}, eval) { return function (bridge) {
  "use strict";
  const load = (source) => eval(source);
  {
    const makers = {};
    ${Object.entries(MAKERS).map(([name, make]) => `makers.${name} = ${make};`).join("\n")}
    const boot = ${boot};
    return boot(bridge, makers, ${JSON.stringify(PARTS.map(({ provides }) => provides))}, load);
  }
} }(globalThis, eval)`;
