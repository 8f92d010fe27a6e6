/** The entry of the single executable, which has no Deno beside it and so starts its isolates from itself. */
import { becomeIsolate, ISOLATE_FLAG } from "./host/locations.ts";

if (Deno.args[0] === ISOLATE_FLAG) await becomeIsolate();
else await import("./main.ts");
