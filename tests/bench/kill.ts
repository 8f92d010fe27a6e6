/** `deno task kill [N]`: kills a working Lambkin at N random points, and reports what was lost or repeated. */
import { killRounds } from "../support/kill_rounds.ts";

const points = Number(Deno.args[0] ?? 500), ROUNDS_A_SESSION = 20;
const total = { acknowledged: 0, cutShort: 0, lost: [], repeated: [], untold: [], failures: [] };
for (let killed = 0; killed < points; killed += ROUNDS_A_SESSION) {
  const report = await killRounds(Math.min(ROUNDS_A_SESSION, points - killed), { seed: 1 + killed, withinMs: 400 });
  for (const [name, value] of Object.entries(report)) {
    total[name] = Array.isArray(value) ? [...total[name], ...value] : total[name] + value;
  }
}
console.log(`${points} kills`, total);
Deno.exit(Number([total.lost, total.repeated, total.untold, total.failures].flat().length > 0));
