import assert from "node:assert/strict";
import { errorOf, ramAgent, valueOf } from "../../support/agent.ts";
import { notesOf, serve } from "../../support/world.ts";

const ALL = Array.from({ length: 25 }, (_, id) => ({ id }));
const KEY = "key-0123456789abcdef";

/** Each way of paging, by the parameter that it takes. `from` is the first item of the page, which has ten. */
const STYLES = {
  link: [
    "p",
    (rows, from) => Response.json(rows, { headers: from < 20 ? { link: `<?p=${from + 10}>; rel="next"` } : {} }),
  ],
  address: ["at", (results, from) => ({ next: from < 20 ? `/address?at=${from + 10}` : null, results })],
  cursor: ["cursor", (data, from) => ({ data, meta: { next_cursor: from < 20 ? `${from + 10}` : "" } })],
  token: ["pageToken", (files, from) => ({ files, nextPageToken: from < 20 ? `${from + 10}` : undefined })],
  offset: ["offset", (items, offset) => ({ warnings: [], items, offset, total: 25 })],
  count: ["page", (data, from) => ({ page: from / 10 + 1, total_pages: 3, data })],
  total: ["page", (data) => ({ data, pagination: { per_page: 10, total: 25 } })],
  zero: ["page", (content, from) => ({ content, number: from / 10, totalPages: 3 })],
  zeroUnsaid: ["page", (items) => ({ items, total_pages: 3 })],
  oneUnsaid: ["page", (items) => ({ items, total_pages: 3 })],
  results: ["page", (articles) => ({ totalResults: 25, articles })],
  bareTotal: ["page", (data, from) => ({ data, page: from / 10 + 1, total: 25 })],
  shortEnd: ["offset", (items, offset) => ({ items, offset, hasMore: offset < 20, links: ALL.slice(0, 7) })],
  deep: ["page", (data, from) => ({ data, meta: { pagination: { page: from / 10 + 1, pageCount: 3 } } })],
  digits: ["page", (result, from) => ({ result, result_info: { page: `${from / 10 + 1}`, total_pages: "3" } })],
  metaTotal: ["page", (items) => ({ items, meta: { total: 25 } })],
  relation: ["at", (items, from) => ({ items, links: from < 20 ? [{ rel: "next", href: `?at=${from + 10}` }] : [] })],
  records: ["at", (records, from) => ({ records, nextRecordsUrl: from < 20 ? `?at=${from + 10}` : undefined })],
  bareCursor: ["cursor", (items, from) => ({ items, cursor: from < 20 ? `${from + 10}` : undefined })],
  echoed: ["cursor", (items, from) => ({ items, cursor: `${Math.min(from + 10, 20)}` })],
  more: ["offset", (incidents, offset) => ({ incidents, offset, more: offset < 20 })],
  included: ["at", (data, from) => ({ data, included: ALL, links: { next: from < 20 ? `?at=${from + 10}` : null } })],
  flag: ["page", (list, from) => ({ list, has_more: from < 20 })],
};

function respond({ url }) {
  const [parameter, answer] = STYLES[url.pathname.slice(1)];
  const given = Number(url.searchParams.get(parameter));
  const from = parameter !== "page" ? given : url.pathname.startsWith("/zero") ? given * 10 : (given || 1) * 10 - 10;
  const body = answer(ALL.slice(from, from + 10), from);
  return body instanceof Response ? body : Response.json(body);
}

Deno.test("web.rows gives every page once, in each usual way of paging, with the headers on each", async () => {
  await using server = serve(respond);
  const secrets = { API: { value: KEY, hosts: [server.host] } };
  await using agent = await ramAgent({ grants: { get: [server.host] }, secrets });
  for (const style of Object.keys(STYLES)) {
    const code = `web.rows("${server.url}/${style}", { headers: { authorization: secret("API") } })`;
    assert.deepEqual(await valueOf(agent, code), ALL, style);
    const keys = server.requests.splice(0).map(({ headers }) => headers.authorization);
    assert.ok(keys.length <= 4 && keys.every((key) => key === KEY), style);
  }
});

Deno.test("what has no pages is read once, and an object without a list is one row", async () => {
  const bodies = [ALL, { total: 980, items: ALL }, { base: "EUR", rates: { NOK: 11 } }, { warnings: [], items: [] }];
  await using server = serve(({ url }) => Response.json(bodies[url.pathname.slice(1)]));
  await using agent = await ramAgent({ grants: { get: [server.host] } });
  const code = `Promise.all([0, 1, 2, 3].map((n) => web.rows("${server.url}/" + n)))`;
  assert.deepEqual([await valueOf(agent, code), server.requests.length], [[ALL, ALL, [bodies[2]], []], 4]);
});

Deno.test("a list that cannot be had whole is an error, and no other server is asked", async () => {
  await using other = serve(() => Response.json([]));
  await using server = serve(({ url }) => {
    if (url.pathname === "/page") return new Response("<p>Hello</p>");
    if (url.pathname === "/stuck") return Response.json({ data: ALL, has_more: true });
    if (url.pathname === "/inner") return Response.json({ data: { items: ALL, has_more: true } });
    if (url.pathname === "/effect") return Response.json({ data: ALL, next: "?_method=DELETE" });
    if (url.pathname === "/away") return Response.json({ data: ALL, next: other.url });
    return url.search ? new Response("", { status: 500 }) : Response.json({ data: ALL, next: "?page=2" });
  });
  await using agent = await ramAgent({ grants: { net: [server.host, other.host] } });
  const failure = async (path) => (await errorOf(agent, `web.rows("${server.url}${path}")`)).message;
  assert.match(await failure("/page"), /gives no JSON.*web\.read/);
  assert.match(await failure("/stuck"), /gave an earlier page again.*fetch/);
  assert.match(await failure("/inner"), /inside another object.*fetch/);
  assert.match(await failure("/effect"), /more than a read/);
  assert.match(await failure("/away"), /no address on the same server/);
  assert.match(await failure("/broken"), /page=2 answered 500/);
  assert.deepEqual(other.requests, []);
});

Deno.test("an id that is too long for a number keeps its digits", async () => {
  await using server = serve(() => new Response('[{"id": 1234567890123456789}]'));
  await using agent = await ramAgent({ grants: { get: [server.host] } });
  assert.deepEqual(await valueOf(agent, `web.rows("${server.url}")`), [{ id: "1234567890123456789" }]);
});

Deno.test("a first page that has changed is not counted twice, and a list in the part about paging is no page", async () => {
  let views = 0;
  await using server = serve(({ url }) => {
    const isFirst = url.searchParams.get("page") !== "2";
    const data = ALL.slice(...isFirst ? [0, 20] : [20]).map((row) => ({ ...row, views: views++ }));
    return Response.json({ data, meta: { total_count: 25, sort: ["id"] } });
  });
  await using agent = await ramAgent({ grants: { get: [server.host] } });
  assert.equal(await valueOf(agent, `(await web.rows("${server.url}")).length`), 25);
});

Deno.test("a part of a list is never given in silence", async () => {
  const items = ALL.slice(0, 10);
  const bodies = {
    "/limited": { members: items, next_cursor: "a" },
    "/limited?cursor=a": { ok: false, error: "ratelimited" },
    "/embedded": { _embedded: { items }, _links: { next: { href: "?page=2" } } },
    "/total": { items, total: 25 },
    "/header": items,
  };
  await using server = serve(({ url }) =>
    Response.json(bodies[url.pathname + url.search], {
      headers: url.pathname === "/header" ? { "x-total-count": "25" } : {},
    })
  );
  await using agent = await ramAgent({ grants: { get: [server.host] } });
  const rows = (path) => `web.rows("${server.url}/${path}")`;
  assert.match((await errorOf(agent, rows("limited"))).message, /an error in place of its list/);
  assert.match((await errorOf(agent, rows("embedded"))).message, /inside another object/);
  for (const path of ["total", "header"]) {
    await valueOf(agent, rows(path));
    assert.match(notesOf(agent), /gave 10 rows, but \S+ states a total of 25/);
  }
});
