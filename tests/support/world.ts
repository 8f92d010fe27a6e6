/** What capabilities reach, for tests: a loopback server, and a user who answers from a script. */

/** `requests` holds what arrived, with each body as text. */
export function serve(respond) {
  const requests = [], closing = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: closing.signal },
    async (request) => {
      const seen = {
        method: request.method,
        url: new URL(request.url),
        headers: Object.fromEntries(request.headers),
        body: await request.text(),
      };
      requests.push(seen);
      const closed = new Promise((resolve) => closing.signal.addEventListener("abort", () => resolve(new Response())));
      return await Promise.race([respond(seen), closed]);
    },
  );
  const host = `127.0.0.1:${server.addr.port}`;
  return { host, url: `http://${host}`, requests, [Symbol.asyncDispose]: () => (closing.abort(), server.finished) };
}

export const redirect = (location, status = 302) => new Response(null, { status, headers: { location } });

/** Gives the answers in order, and the last one from then on. `asked` holds the approvals and questions. */
export function scriptedUser(...answers) {
  const asked = [];
  async function answer(question, options) {
    const next = answers[Math.min(asked.push(question), answers.length) - 1];
    return typeof next === "function" ? await next(options) : next;
  }
  return {
    asked,
    approve: answer,
    ask: (question, options) => answer({ question, choices: options.choices }, options),
  };
}

export const eventsOf = (agent, type) => agent.runtime.session.path.filter((event) => event.type === type);
export const notesOf = (agent) => eventsOf(agent, "outcome").at(-1).notes?.join("\n") ?? "";
