/** Opens a connection in the newest revision and transport that the server speaks. */
import {
  type AuthProvider,
  Client,
  type FetchLike,
  type jsonSchemaValidator,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import manifest from "../../../package.json" with { type: "json" };
import { unlessAborted } from "../../abort.ts";
import type { Endpoint, McpOptions, Program } from "./config.ts";

interface Opening {
  timeoutMs: number;
  signal: AbortSignal;
  spawn: McpOptions["spawn"];
  /** It adds the endpoint's headers. */
  fetch: FetchLike;
  authProvider?: AuthProvider;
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

export const hasStatus = (error: unknown, ...statuses: number[]): boolean => statuses.includes(statusOf(error)!);

export function connect(place: Program | Endpoint, opening: Opening): Promise<Client> {
  return "url" in place ? reachEndpoint(place, opening) : startProgram(place, opening);
}

async function reachEndpoint({ url, sse }: Endpoint, opening: Opening): Promise<Client> {
  const address = new URL(url);
  const options = { fetch: opening.fetch, authProvider: opening.authProvider };
  const older = () => handshake(new SSEClientTransport(address, options), opening);
  if (sse) return await older();
  try {
    return await handshake(new StreamableHTTPClientTransport(address, options), opening, opening.timeoutMs);
  } catch (error) {
    if (!hasStatus(error, 400, 404, 405)) throw error;
    return await older().catch(() => Promise.reject(error));
  }
}

async function startProgram(place: Program, opening: Opening): Promise<Client> {
  const { timeoutMs, signal, spawn } = opening;
  if (!spawn) throw new Error('it is a program, and a browser reaches only servers with a "url"');
  const transport = await spawn(place);
  return await handshake(transport, opening, Math.min(PROBE_MS, timeoutMs)).catch(async (error) => {
    if (signal.aborted || isTimeout(error)) throw error;
    // Some older programs end at the question for the current revision.
    return await handshake(await spawn(place), opening);
  });
}

/** With `probeMs` it first asks for the current revision. */
async function handshake(transport: Transport, { timeoutMs, signal }: Opening, probeMs?: number): Promise<Client> {
  const client = new Client({ name: "lambkin", version: manifest.version }, {
    versionNegotiation: probeMs ? { mode: "auto", probe: { timeoutMs: probeMs } } : undefined,
    jsonSchemaValidator: ACCEPT_ALL,
    listMaxPages: 1000,
    logger: {},
  });
  // Opening a transport heeds neither the signal nor the timeout.
  const late = Promise.withResolvers<never>();
  const timedOut = new SdkError(SdkErrorCode.RequestTimeout, "Timed out");
  const timer = setTimeout(late.reject, timeoutMs + (probeMs ?? 0), timedOut);
  try {
    signal.throwIfAborted();
    await unlessAborted(Promise.race([client.connect(transport, { timeout: timeoutMs }), late.promise]), signal);
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
