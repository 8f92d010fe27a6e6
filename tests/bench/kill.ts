/** `deno task kill [N]`: kills Lambkin at N random points of evals, turns and jobs, resumes it, and audits the outcome. */
import { availableParallelism } from "node:os";
import { killBatch, KINDS } from "../support/kill_batches.ts";

const points = Number(Deno.args[0] ?? 10_000);
const totals = Object.fromEntries(
  KINDS.map((kind) => [kind, { batches: 0, kills: 0, inDoubt: 0, lost: [], repeated: [], failures: [] }]),
);
const killed = () => Object.values(totals).reduce((sum, { kills }) => sum + kills, 0);
let batches = 0;
await Promise.all(Array.from({ length: availableParallelism() }, async () => {
  while (killed() < points) {
    const kind = KINDS[batches++ % KINDS.length];
    const report = await killBatch(kind, { size: 120, kills: 25, seed: batches });
    for (const [name, value] of Object.entries({ ...report, batches: 1 })) {
      totals[kind][name] = Array.isArray(value) ? [...totals[kind][name], ...value] : totals[kind][name] + value;
    }
    console.error(`${killed()} kills so far`, kind, JSON.stringify(report));
  }
}));
console.log(totals);
Deno.exit(
  Number(Object.values(totals).some(({ lost, repeated, failures }) => [lost, repeated, failures].flat().length)),
);
