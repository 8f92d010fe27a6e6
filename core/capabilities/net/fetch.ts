import type { Action, Call } from "../../capability.ts";
import type { FetchReply, FetchRequest } from "../../guest/web/fetch_stub.ts";
import { hopTo, intentOf, send } from "./http.ts";

export function planFetch([given]: unknown[], call: Call): Action {
  const { url, redirect, ...rest } = given as FetchRequest;
  const hop = hopTo(url, rest);
  return {
    ...intentOf(hop, call),
    async run(): Promise<FetchReply> {
      const { url, redirected, bytes, response } = await send(hop, call, { redirect });
      const { status, statusText, headers } = response;
      return { url: url.href, status, statusText, redirected, headers: [...headers], body: textIfUtf8(bytes) };
    },
  };
}

/** The answer to a request that was in doubt, when the user says to take it as done. */
export function skippedFetch([given]: unknown[]): FetchReply {
  const { url } = given as FetchRequest;
  return { url, status: 204, statusText: "No Content", redirected: false, headers: [], body: "" };
}

/** Text crosses into the sandbox, and into the transcript, far more cheaply than bytes do. */
function textIfUtf8(bytes: Uint8Array): string | Uint8Array {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return bytes;
  }
}
