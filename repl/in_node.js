/**
 * What Node gets when it imports the package. The import itself must not throw: a server that renders pages imports
 * their modules too, and calls `openAgent` only in the browser.
 */
const NEEDS_DENO = "Lambkin needs Deno or a browser, and this is Node. Run your program with: npx deno run -A FILE";

console.error(NEEDS_DENO);

export function openAgent() {
  return Promise.reject(Object.assign(new Error(NEEDS_DENO), { code: "usage" }));
}
