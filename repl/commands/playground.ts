import { extname } from "node:path";
import { LambkinError, systemCause } from "../../memory/errors.ts";
import { type Files, playgroundFiles } from "../host/playground_files.ts";
import { type Command, misuse } from "./command.ts";

/** A browser keeps the user's work under the address, so another port is never picked unasked. */
const PORT = "8417";
const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export const command: Command = {
  usage: [["playground [--port N]", "serve the browser playground, to this machine only"]],
  flags: { port: "string" },
  fits: (words) => words.length === 0,
  async run({ words, flags: { port = PORT }, say, signal }) {
    if (words.length) throw misuse("playground takes no arguments.");
    if (!/^\d+$/.test(String(port)) || Number(port) > 65535) {
      throw misuse(`--port takes a number up to 65535, not ${JSON.stringify(port)}.`);
    }
    const server = listen(Number(port), serveFiles(await playgroundFiles(say)), signal);
    const url = `http://localhost:${server.addr.port}/`;
    say(`The playground is at ${url}\nYour work stays in your browser, under that address. Ctrl-C stops the server.`);
    await server.finished;
    return { value: { url }, text: "" };
  },
};

function listen(port: number, handler: Deno.ServeHandler, signal: AbortSignal): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname: "127.0.0.1", port, signal, onListen() {} }, handler);
  } catch (error) {
    throw new LambkinError(
      "port_unavailable",
      `Port ${port} cannot be used: ${systemCause(error)}. If the playground runs already, open ` +
        `http://localhost:${port}/. Another --port works too, but your browser keeps separate work for each.`,
    );
  }
}

/** Only the names that are listed are looked up, so no address leads to any other file. */
function serveFiles(files: Files): Deno.ServeHandler {
  return async ({ url }) => {
    const name = new URL(url).pathname.replace(/\/$/, "/index.html").slice(1);
    const body = await files.get(name)?.().catch(() => undefined);
    if (!body) return new Response("Not found", { status: 404 });
    const type = TYPES[extname(name)] ?? "application/octet-stream";
    return new Response(body, { headers: { "content-type": type, "cache-control": "no-cache" } });
  };
}
