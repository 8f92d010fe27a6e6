/** `page.*` on the page that the element is in. */
import type { Capability } from "../../core/capability.ts";
import { pageFunctions } from "../../core/capabilities/page/capabilities.ts";
import type { Driver, Watch } from "../../core/capabilities/page/driver.ts";
import type { answerHere } from "../../core/capabilities/page/in_page.ts";
import { LambkinError, messageOf } from "../../memory/errors.ts";

interface HostPageOptions {
  /** Adds `page.eval`, which runs with all the rights of the page, and so passes by every grant. */
  evaluate?: boolean;
  /** Called in place of leaving the page, which would end the agent too. */
  navigate(url: string): void;
}

/** How long after an action a navigation is taken to be its doing, and not the visitor's. */
const CAUSED_MS = 500;

export function pageCapabilities({ evaluate = false, navigate }: HostPageOptions): Capability[] {
  return pageFunctions(async () => {
    const { answerHere } = await import("../../core/capabilities/page/in_page.ts");
    return (watch) => hostDriver(answerHere(), watch, navigate);
  }, { evaluate, home: location.origin });
}

function hostDriver(answer: ReturnType<typeof answerHere>, watch: Watch, navigate: (url: string) => void): Driver {
  let activeAt = -Infinity;
  let acting = false;
  let leaving = false;

  function leave(url: string): void {
    watch.remark(`The page is about to go to ${url}, which cannot be scanned until then. Finish this turn.`);
    leaving = true;
    navigate(url);
    leaving = false;
  }

  globalThis.navigation?.addEventListener("navigate", (event) => {
    const { destination: { url, sameDocument }, formData } = event;
    const ours = acting && performance.now() - activeAt < CAUSED_MS && !leaving;
    if (!ours || sameDocument || !/^https?:/.test(url)) return;
    const allowed = new URL(url).origin === location.origin || watch.allows({ url, method: formData ? "POST" : "GET" });
    // A form or a download cannot be held and sent later.
    if (allowed === true && (formData || event.downloadRequest !== null)) return;
    event.preventDefault();
    Promise.resolve(allowed).then((yes) => {
      if (yes && formData) watch.remark(`A form for ${url} was not sent.`);
      else if (yes) leave(url);
    });
  });

  return {
    send(request) {
      // The pulses that follow an action are the wait for its effects.
      acting = request.command === "act" || acting && request.command === "pulse";
      activeAt = performance.now();
      return answer(request);
    },
    open: (url) => Promise.resolve(leave(url)),
    async evaluate(code) {
      try {
        return JSON.parse(JSON.stringify(await (0, eval)(code)) ?? "null");
      } catch (error) {
        throw new LambkinError("page_failed", `The code threw in the page: ${messageOf(error)}`);
      }
    },
    loading: () => false,
    abandon: () => Promise.resolve(),
  };
}
