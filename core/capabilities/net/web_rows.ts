/** `web.rows`: the items of a JSON API's list, from all its pages or not at all. */
import { LambkinError } from "../../../memory/errors.ts";
import { isRecord, parseJsonExactly } from "../../../memory/json.ts";
import { count } from "../../../memory/text.ts";
import type { Action, Call } from "../../capability.ts";
import { limitError, MB } from "../../limits.ts";
import { optionsArgument, textArgument } from "../arguments.ts";
import { download, type Hop, hopTo, intentOf } from "./http.ts";
import { listsIn, nextPageOf } from "./next_page.ts";

const MAX_PAGES = 1000;
const USUAL_KEYS = ["data", "items", "results", "records"];

export function planWebRows([given, options]: unknown[], call: Call): Action {
  const { headers } = optionsArgument(options, "web.rows", ["headers"]);
  const named = new Headers({ accept: "application/json" });
  for (const [name, value] of Object.entries(headers ?? {})) named.set(name, value);
  const first = hopTo(textArgument(given, "The URL"), { headers: [...named] });
  return { ...intentOf(first, call), run: () => readPages(first, call) };
}

async function readPages(first: Hop, call: Call): Promise<unknown[]> {
  const pages: unknown[][] = [];
  const starts = new Set<string>();
  let read = 0;
  let key: string | undefined;
  let bytesLeft = call.limits.resultMb * MB;
  for (let hop = first; pages.length < MAX_PAGES;) {
    const { url, response, bytes } = await download(hop, call);
    if ((bytesLeft -= bytes.length) < 0) {
      throw limitError(call.limits, "resultMb", (limit) => `The pages of ${first.url} are past ${limit}.`);
    }
    const json = parseJsonExactly(new TextDecoder().decode(bytes));
    if (typeof json !== "object" || !json) {
      throw new LambkinError("bad_argument", `${url} gives no JSON. Read it with \`await web.read(url)\`.`);
    }
    if (!pages.length) key = keyOfRows(json);
    else if (key && isRecord(json) && !json[key] && (json.error || json.errors || json.ok === false)) {
      throw incomplete(first, `${url} gave an error in place of its list`);
    }
    const rows = rowsIn(json, key);
    const start = JSON.stringify(rows.slice(0, 20));
    // Page 1 may be the first page again, with a count or a price that has changed since.
    const firstIds = new Set(pages.length === 1 && url.searchParams.get("page") === "1" ? pages[0].map(idOf) : []);
    const isFirstAgain = rows.filter((row) => firstIds.has(idOf(row))).length * 2 > rows.length;
    if (rows.length && starts.has(start) && !isFirstAgain) throw incomplete(first, `${url} gave an earlier page again`);
    starts.add(start);
    pages.push(isFirstAgain ? [] : rows);
    read += pages.at(-1)!.length;

    const next = nextPageOf(url.href, response.headers.get("link"), json, read);
    const inner = (key === undefined || !read) && isRecord(json) &&
      Object.values(json).some((value) => isRecord(value) && nextPageOf(url.href, null, { ...json, ...value }));
    if (!next && inner) throw incomplete(first, "its list lies inside another object");
    if (!next) {
      // A bare `total` may be a sum of money, and these headers do not say how to ask for more.
      const { headers } = response;
      const total = Number(headers.get("x-total-count") ?? headers.get("x-wp-total") ?? Reflect.get(json, "total"));
      if (Number.isInteger(total) && total > read) {
        call.note(
          `web.rows gave ${
            count(read, "row")
          }, but ${url} states a total of ${total}. If that counts rows, some are missing.`,
        );
      }
      return pages.flat();
    }
    // The headers may hold a key, and the grant is for one host.
    if (URL.parse(next.url ?? "")?.origin !== first.url.origin) {
      throw incomplete(first, `${next.how}, which gives no address on the same server`);
    }
    hop = hopTo(call.secrets.scrub(next.url!), { headers: first.headers });
    const intent = intentOf(hop, call);
    if (intent.risk !== "read") throw incomplete(first, "its next page is more than a read");
  }
  throw incomplete(first, `it has more than ${MAX_PAGES} of them`);
}

/** An object's rows are its list of a usual name, its longest list of objects, or its only list. The first page decides. */
function keyOfRows(json: object): string | undefined {
  const usual = USUAL_KEYS.find((key) => Array.isArray(Reflect.get(json, key)));
  if (usual) return usual;
  const lists = isRecord(json) ? listsIn(json) : [];
  const rows = lists.find(([item]) => isRecord(item)) ??
    (lists.length === 1 || !lists[0]?.length ? lists[0] : undefined);
  return rows && Object.entries(json).find(([, value]) => value === rows)![0];
}

/** An object without a list is itself one row. */
function rowsIn(json: object, key: string | undefined): unknown[] {
  const rows = key === undefined ? json : Reflect.get(json, key) ?? [];
  return Array.isArray(rows) ? rows : [rows];
}

const idOf = (row: unknown) => JSON.stringify(isRecord(row) ? row.id ?? row : row);

function incomplete({ url }: Hop, why: string): LambkinError {
  return new LambkinError(
    "http_error",
    `web.rows cannot follow the pages of ${url}: ${why}. Loop over them with fetch.`,
  );
}
