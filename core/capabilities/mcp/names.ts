const IDENTIFIER = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;
/** The sandbox's stand-in for a server cannot take these for tools: JavaScript, or `help`, asks any object for them. */
const ASKED_OF_ALL = ["TOOL", "then", "toJSON", "toString", "valueOf", "constructor"];

export const isIdentifier = (name: string): boolean => IDENTIFIER.test(name);

/** The name itself if it is an identifier, or else in camelCase: `get-sum` is `getSum`. */
export function identifierOf(name: string): string {
  if (isIdentifier(name)) return ASKED_OF_ALL.includes(name) ? `${name}_` : name;
  const [first = "", ...rest] = name.split(/[^\p{L}\d]+/u).filter(Boolean);
  const camel = first + rest.map((word) => word[0].toUpperCase() + word.slice(1)).join("");
  return isIdentifier(camel) ? camel : `_${camel}`;
}

/** What a name stands for: the one of that very name, or else the only one that differs in case and punctuation. */
export function named<T extends { name: string }>(all: T[], name: string): T | undefined {
  const bare = (text: string) => text.replace(/[^\p{L}\d]/gu, "").toLowerCase();
  const alike = all.filter((one) => bare(one.name) === bare(name));
  return alike.find((one) => one.name === name) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** How code reaches one of `all`: `.getSum`, or `["get-sum"]` where that would be another. */
export function memberOf<T extends { name: string }>(all: T[], one: T): string {
  const name = identifierOf(one.name);
  return named(all, name) === one ? `.${name}` : `[${JSON.stringify(one.name)}]`;
}

/** The guest's side of a server. It knows no tools, so it costs nothing until one is called, and never goes stale. */
export function serverStub(call: (tool: string, ...args: unknown[]) => Promise<unknown>): unknown {
  // `help` knows a namespace by the names of its functions.
  const TOOL = Object.defineProperty(call, "name", { value: "mcp.SERVER.TOOL" });
  const printed = { "…": 'help("mcp.SERVER") lists its tools', TOOL };
  return new Proxy(printed, {
    get: (target, name) =>
      typeof name === "symbol" || ["…", "TOOL", "then", "toJSON", "toString", "valueOf", "constructor"].includes(name)
        ? Reflect.get(target, name)
        : (...args: unknown[]) => call(name, ...args),
  });
}
