import { LambkinError } from "../../memory/errors.ts";
import type { Store } from "../../memory/store.ts";
import type { Access, Call, Intent, Risk } from "../capability.ts";
import type { AgentOptions } from "../options.ts";

/** Resources by kind, as in `--allow-KIND=…`; `true` is all of them. */
export type Grants = { [Kind in Access["kind"]]?: string[] | boolean };

export class Gate {
  private constructor(private readonly options: AgentOptions) {}

  static open(_store: Store, options: AgentOptions): Promise<Gate> {
    return Promise.resolve(new Gate(options));
  }

  authorize(name: string, { access = [], risk }: Intent & { risk: Risk }, _call: Call): Promise<void> {
    if (this.options.readOnly && risk !== "read") throw new LambkinError("read_only", `${name} is refused: read-only.`);
    for (const { kind, resource } of access) {
      const granted = this.options.grants?.[kind];
      if (granted !== true && !(granted || []).includes(resource)) {
        throw new LambkinError("not_granted", `${name} needs --allow-${kind}=${resource}`);
      }
    }
    return Promise.resolve();
  }
}
