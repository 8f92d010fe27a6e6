/**
 * One contender of the speed benchmark, in a process of its own. It prints its time from import to first result,
 * then times each piece of work that standard input names. The peers are fetched by name when this runs, so that
 * they stay out of the project's own dependencies.
 */
import { createInterface } from "node:readline";
import process from "node:process";
import { median, timed } from "./measure.ts";

const [name, home] = Deno.args;
const load = (specifier) => import(specifier);
const rows = Array.from(
  { length: 14_000 },
  (_, id) => ({ id, name: `row number ${id}`, amount: id / 8, tags: ["a", "b"] }),
);
const functions = { echo: (value) => Promise.resolve(value), rows: () => Promise.resolve(rows) };
const VARIANT = "npm:@jitl/quickjs-wasmfile-release-sync@0.32.0";

/** Each gives a function that runs the body of an async function, with `echo` and `rows` in scope. */
const CONTENDERS = {
  async lambkin(save = false) {
    const { openAgent } = await load(Deno.env.get("LAMBKIN_PACKAGE") ?? "../../repl/mod.ts");
    const reads = Object.entries(functions).map(([name, run]) => [name, { risk: "read", run }]);
    const agent = await openAgent({ home, save, functions: Object.fromEntries(reads) });
    return async (body) => (await agent.eval(body)).value;
  },
  disk: () => CONTENDERS.lambkin(true),
  async run() {
    const { run } = await load("npm:run@2.1.5");
    const size = 2 ** 24, limits = { maxResultBytes: size, maxHostFunctionOutputBytes: size, maxBridgeRequests: 1e6 };
    return async (body) =>
      (await run({ source: `const { echo, rows } = t; ${body}`, hostFunctions: { t: functions }, limits })).value;
  },
  async sebastianwessel() {
    const [{ loadQuickJs }, variant] = await Promise.all([load("npm:@sebastianwessel/quickjs@3.1.0"), load(VARIANT)]);
    const { runSandboxed } = await loadQuickJs(variant.default);
    // One sandbox is kept open, as a session is.
    const { evalCode } = await new Promise((opened) =>
      runSandboxed((box) => new Promise(() => opened(box)), { env: functions })
    );
    return async (body) =>
      (await evalCode(`const { echo, rows } = env; export default await (async () => { ${body} })()`)).data;
  },
  async floor() {
    const [core, variant] = await Promise.all([load("npm:quickjs-emscripten-core@0.32.0"), load(VARIANT)]);
    const context = (await core.newQuickJSWASMModuleFromVariant(variant.default)).newContext();
    const host = context.newFunction("host", (name, json) => {
      const promise = context.newPromise();
      functions[context.getString(name)](...JSON.parse(context.getString(json))).then((value) => {
        context.newString(JSON.stringify(value)).consume(promise.resolve);
        context.runtime.executePendingJobs();
      });
      return promise.handle;
    });
    context.setProp(context.global, "host", host);
    context.evalCode(
      `var [echo, rows] = ["echo", "rows"].map((n) => (...a) => host(n, JSON.stringify(a)).then(JSON.parse))`,
    );
    return async (body) => {
      const promise = context.evalCode(`(async () => { ${body} })().then(JSON.stringify)`).unwrap();
      const settled = promise.consume(context.resolvePromise.bind(context));
      context.runtime.executePendingJobs();
      return JSON.parse((await settled).unwrap().consume(context.getString.bind(context)));
    };
  },
};

let evaluate;
async function check(body, isRight) {
  let value;
  const ms = await timed(async () => value = await evaluate(body));
  if (!isRight(value)) throw new Error(`${name} gave ${JSON.stringify(value)?.slice(0, 80)} for ${body}`);
  return ms;
}
const sum = () => check("return 1 + 1", (value) => value === 2);
const calls = (n) =>
  check(`let s = 0; for (let i = 0; i < ${n}; i++) s += await echo(1); return s`, (value) => value === n);
const FIB = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } return fib(27)";
const WORK = {
  warm: sum,
  call: async () => (await calls(200) - await calls(0)) / 200,
  together: async () => {
    const all = (n) =>
      check(`return (await Promise.all(Array.from({ length: ${n} }, () => echo(1)))).length`, (value) => value === n);
    return (await all(1000) - await all(0)) / 1000;
  },
  json: () => check("return await rows()", (value) => value?.at(-1).id === rows.length - 1),
  fib: () => check(FIB, (n) => n === 196418),
};

/** The median of as many tries as start within a second. */
async function repeated(work) {
  const times = [];
  for (const end = performance.now() + 1000; performance.now() < end;) times.push(await work());
  return median(times);
}

console.log(await timed(async () => (evaluate = await CONTENDERS[name](), await sum())));
for await (const work of createInterface({ input: process.stdin })) console.log(await repeated(WORK[work]));
Deno.exit();
