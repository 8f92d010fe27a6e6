import { type Capability, lazy } from "../capability.ts";
import { fetchStub } from "../guest/web/fetch_stub.ts";
import { textArgument } from "./arguments.ts";
import { help, type HelpSource } from "./help.ts";
import type { ImportSource } from "./net/import.ts";
import { ask, show, showChart } from "./user.ts";

const fetching = lazy(() => import("./net/fetch.ts"));
const reading = lazy(() => import("./net/web_read.ts"));
const paging = lazy(() => import("./net/web_rows.ts"));
const importing = lazy(() => import("./net/import.ts"));

/** The capabilities that every surface has. What does their work is loaded at the first call. */
export const portable = (host: HelpSource & ImportSource): Capability[] => [
  {
    name: "fetch",
    signature: "fetch(url, init?): Response",
    doc: "The standard fetch, for http and https. It keeps no cookies. GET and HEAD need the get or net grant, " +
      "other methods the net grant, and so does each redirect.",
    risk: "write",
    plan: async (args, call) => (await fetching()).planFetch(args, call),
    guest: fetchStub,
    skipped: async (args) => (await fetching()).skippedFetch(args),
  },
  {
    name: "web.read",
    signature: "web.read(url): string // page as Markdown",
    doc: "A page's main content as Markdown, with its links. Scripts are not run. { all: true } keeps menus and " +
      "footers too. Text and JSON come as they are.",
    risk: "read",
    plan: async (args, call) => (await reading()).planWebRead(args, call),
  },
  {
    name: "web.rows",
    signature: "web.rows(url, {headers}?): object[] // a JSON API's list, all pages",
    doc: "Follows a Link header, or a next address, cursor, page count or total in the body, and throws rather than " +
      "give a part. An API with none of these counts as one page.",
    risk: "read",
    plan: async (args, call) => (await paging()).planWebRows(args, call),
  },
  {
    name: "import",
    signature: "import(urlOrPackage): module",
    doc: "Loads an ES module from a URL, or an npm package from the CDN. It must not need Node or a DOM.",
    risk: "read",
    listing: "name",
    plan: async (args, call) => (await importing()).planImport(host, args, call),
  },
  {
    name: "secret",
    signature: "secret(name): string",
    doc: "A placeholder for a key that the user has set. Put it in a request's header, URL or body: it becomes the " +
      "key on the way to that key's hosts, and nowhere else. It needs no await.",
    risk: "read",
    listing: "name",
    plan: ([name], { secrets }) => ({
      summary: `secret ${name}`,
      run: () => secrets.placeholder(textArgument(name, "The secret's name")),
    }),
    // It is usually written inside a template, where a promise would be sent as "[object Promise]". So the guest
    // answers at once, and the call serves to report a name that does not exist.
    guest: (call: (name: unknown) => Promise<unknown>) =>
      function secret(name: unknown) {
        call(name).catch(() => {});
        return `lambkin-secret-${name}-placeholder`;
      },
  },
  ask,
  show(host.session),
  showChart(host.session),
  help(host),
];
