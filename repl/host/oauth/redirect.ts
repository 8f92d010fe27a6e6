/** The user's part of a sign-in: a page in their browser, which ends in a redirect to this machine. */
import { unlessAborted } from "../../../core/abort.ts";
import { LambkinError, systemCause } from "../../../memory/errors.ts";

const WAIT_MINUTES = 10;

export interface Redirect extends AsyncDisposable {
  url: string;
  state: string;
  /** Gives the parameters of the first redirect that has our `state`. */
  received(signal: AbortSignal): Promise<URLSearchParams>;
}

/** Listens on loopback, on any free port unless the client was registered with one. */
export function listenForRedirect(port = 0): Redirect {
  const state = crypto.randomUUID();
  const { promise, resolve, reject } = Promise.withResolvers<URLSearchParams>();
  let server: Deno.HttpServer<Deno.NetAddr>;
  try {
    server = Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, (request) => {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname !== "/callback" || searchParams.get("state") !== state) {
        return new Response("This is not the sign-in that Lambkin is waiting for.", { status: 400 });
      }
      resolve(searchParams);
      return new Response("You can close this tab and go back to the terminal.");
    });
  } catch (error) {
    throw new LambkinError(
      "login_failed",
      `Cannot listen on port ${port}: ${systemCause(error)}. Choose another --port.`,
    );
  }
  return {
    url: `http://127.0.0.1:${server.addr.port}/callback`,
    state,
    received(signal) {
      const late = new LambkinError("login_failed", `Nobody signed in within ${WAIT_MINUTES} minutes. Try again.`);
      const timer = setTimeout(reject, WAIT_MINUTES * 60_000, late);
      return unlessAborted(promise, signal).finally(() => clearTimeout(timer));
    },
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** The address has been printed too, so it does not matter if this fails. */
export function openInBrowser({ href }: URL): void {
  const openers: Record<string, string[]> = { darwin: ["open"], windows: ["rundll32", "url.dll,FileProtocolHandler"] };
  const [program, ...args] = openers[Deno.build.os] ?? ["xdg-open"];
  try {
    new Deno.Command(program, { args: [...args, href], stdin: "null", stdout: "null", stderr: "null", detached: true })
      .spawn().unref();
  } catch {
    // There is no such program.
  }
}
