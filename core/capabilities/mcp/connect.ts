/** Opens a connection in the newest revision and transport that the server speaks. */
import {
  Client,
  type jsonSchemaValidator,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import manifest from "../../../package.json" with { type: "json" };
import type { McpOptions } from "./capabilities.ts";
import type { Endpoint, Program } from "./config.ts";

export interface Opening {
  timeoutMs: number;
  signal: AbortSignal;
  spawn: McpOptions["spawn"];
}

/** Some older programs never answer the question that tells them from current ones. */
const PROBE_MS = 5000;

/** A result that strays from its schema is still the only record of a call that has happened. */
const ACCEPT_ALL: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

export const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

export const statusOf = (error: unknown): number | undefined => (error as { status?: number } | undefined)?.status;

export async function connect(place: Program | Endpoint, opening: Opening): Promise<Client> {
  const { timeoutMs, signal, spawn } = opening;
  if ("url" in place) {
    const url = new URL(place.url), options = { requestInit: { headers: place.headers } };
    const older = () => shakeHands(new SSEClientTransport(url, options), opening);
    if (place.sse) return await older();
    return await shakeHands(new StreamableHTTPClientTransport(url, options), opening, timeoutMs).catch((error) =>
      [400, 404, 405].includes(statusOf(error)!) ? older().catch(() => Promise.reject(error)) : Promise.reject(error)
    );
  }
  if (!spawn) throw new Error('it is a program, and a browser reaches only servers with a "url"');
  const transport = await spawn(place);
  return await shakeHands(transport, opening, Math.min(PROBE_MS, timeoutMs)).catch(async (error) => {
    if (signal.aborted || isTimeout(error)) throw error;
    // Others end at that question.
    return await shakeHands(await spawn(place), opening);
  });
}

/** With `probeMs` it first asks for the current revision. */
async function shakeHands(transport: Transport, { timeoutMs, signal }: Opening, probeMs?: number): Promise<Client> {
  const client = new Client({ name: "lambkin", version: manifest.version }, {
    versionNegotiation: probeMs ? { mode: "auto", probe: { timeoutMs: probeMs } } : undefined,
    jsonSchemaValidator: ACCEPT_ALL,
    listMaxPages: 1000,
    logger: {},
  });
  // Opening a transport heeds neither the signal nor the timeout.
  const stopped = Promise.withResolvers<never>(), abort = () => stopped.reject(signal.reason);
  const timer = setTimeout(
    stopped.reject,
    timeoutMs + (probeMs ?? 0),
    new SdkError(SdkErrorCode.RequestTimeout, "Timed out"),
  );
  signal.addEventListener("abort", abort);
  try {
    signal.throwIfAborted();
    await Promise.race([client.connect(transport, { timeout: timeoutMs }), stopped.promise]);
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
  }
}
