/** Text that was typed and not yet used. It outlasts a change of panel and a reload, until the tab closes. */
import { useState } from "preact/hooks";
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import { type Remembered, remembered } from "../ui/remembered.ts";

export class Unsent {
  /** As it was typed. What the browser stores has no keys or secrets in it. */
  readonly #texts = new Map<string, string>();

  constructor(private readonly scrub: (text: string) => string) {}

  /** With `inRam`, the browser stores nothing of it. */
  place(name: string, { inRam = false } = {}): Remembered {
    const stored = remembered("sessionStorage", name);
    return {
      read: () => this.#texts.get(name) ?? stored.read(),
      write: (text) => {
        this.#texts.set(name, text);
        stored.write(inRam || looksLikeKey(text) ? "" : this.scrub(text));
      },
    };
  }

  message(session: string): Remembered {
    return this.place(`draft.${session}`);
  }

  console(session: string): Remembered {
    return this.place(`console.${session}`);
  }

  /** What the model had written of its reply when the page was left. */
  reply(session: string): Remembered {
    return this.place(`reply.${session}`);
  }

  forgetSession(name: string): void {
    for (const place of [this.message(name), this.console(name), this.reply(name)]) place.write("");
  }
}

/** Like `useState`, for text that is kept in a place. */
export function useUnsent(place: Remembered): [text: string, setText: (text: string) => void] {
  const [, redraw] = useState({});
  return [place.read(), (text) => {
    place.write(text);
    redraw({});
  }];
}
