/** A small site on loopback: a login with a session cookie, then a paged table of orders that a Preact app filters. */
export const PASSWORD = "wool-and-water-9";
export const ORDERS = Array.from({ length: 90 }, (_, n) => ({
  Order: `A-${1000 + n}`,
  Customer: ["Acme", "Birch & Co", "Cobalt"][n % 3],
  Status: n % 4 ? "open" : "paid",
}));

const LOGIN = `<title>Log in</title><h1>Shop</h1><form method=post action=/login>
  <label>User <input name=user></label> <label>Password <input name=password type=password></label>
  <button>Log in</button></form>`;

const APP = `<title>Orders</title><body><script type=module>
  import { Component, h, render } from "/preact.js";
  class Orders extends Component {
    state = { customer: "", status: "", page: 0, rows: [], more: false };
    componentDidMount() { this.change({}); }
    change(changes, delayMs = 0) {
      this.setState(changes);
      clearTimeout(this.timer);
      this.timer = setTimeout(async () => {
        const { customer, status, page } = this.state;
        this.setState(await (await fetch("/api?" + new URLSearchParams({ customer, status, page }))).json());
      }, delayMs);
    }
    render(_, { customer, status, page, rows, more }) {
      return h("main", {}, h("h1", {}, "Orders"),
        h("input", { placeholder: "Customer", value: customer, onInput: (e) => this.change({ customer: e.target.value, page: 0 }, 200) }),
        h("select", { "aria-label": "Status", value: status, onChange: (e) => this.change({ status: e.target.value, page: 0 }) },
          ["", "open", "paid"].map((one) => h("option", { value: one }, one || "any"))),
        h("table", {}, h("thead", {}, h("tr", {}, ["Order", "Customer", "Status"].map((name) => h("th", {}, name)))),
          h("tbody", {}, rows.map((row) => h("tr", {}, Object.values(row).map((cell) => h("td", {}, cell)))))),
        h("button", { disabled: !more, onClick: () => this.change({ page: page + 1 }) }, "Next"));
    }
  }
  render(h(Orders), document.body);
</script>`;

export const html = (body, init = {}) =>
  new Response(`<!doctype html>${body}`, { ...init, headers: { "content-type": "text/html; charset=utf-8" } });
export const redirect = (location, headers) => new Response(null, { status: 303, headers: { location, ...headers } });

/** `requests` has the method and path of each. */
export function serveSite(handle) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const url = new URL(request.url);
    requests.push(`${request.method} ${url.pathname}`);
    return await handle(url, request) ?? new Response("Not found", { status: 404 });
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return { host, url: `http://${host}`, requests, [Symbol.asyncDispose]: () => server.shutdown() };
}

export function serveShop() {
  return serveSite(async ({ pathname, searchParams }, request) => {
    if (pathname === "/preact.js") {
      return new Response(await Deno.readFile(new URL(import.meta.resolve("preact"))), {
        headers: { "content-type": "text/javascript" },
      });
    }
    if (request.method === "POST") {
      const good = (await request.formData()).get("password") === PASSWORD;
      return good ? redirect("/", { "set-cookie": "visit=1; HttpOnly" }) : html(`${LOGIN}<p>Wrong password`);
    }
    if (pathname === "/login") return html(LOGIN);
    if (!request.headers.get("cookie")?.includes("visit=1")) return redirect("/login");
    if (pathname !== "/api") return html(APP);
    const { customer, status, page } = Object.fromEntries(searchParams), from = page * 10;
    const rows = ORDERS.filter((order) => order.Customer.includes(customer) && order.Status.includes(status));
    await new Promise((resolve) => setTimeout(resolve, page === "1" ? 700 : 0));
    return Response.json({ rows: rows.slice(from, from + 10), more: rows.length > from + 10 });
  });
}
