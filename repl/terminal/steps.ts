import type { AgentEvent } from "../../core/events.ts";
import type { Runtime } from "../../core/runtime.ts";
import type { Screen } from "./screen.ts";
import { safe } from "./text.ts";

export class Steps {
  held: string[] = [];
  constructor(private readonly screen: Screen, _options: { streams: boolean; holds: boolean }) {}
  show(event: AgentEvent, _runtime: Runtime): void {
    if (event.type === "eval" && event.callId) this.screen.print(safe(`  ⤷ ${event.code}`));
    if (event.type === "log") this.screen.print(safe(event.text));
    if (event.type === "outcome" && _runtime.turn) this.screen.print(safe(`    => ${event.text}`));
  }
  settle(): Promise<{ held: string[]; answered: boolean }> {
    return Promise.resolve({ held: this.held.splice(0), answered: false });
  }
}
