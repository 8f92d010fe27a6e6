import type { Access, Risk } from "../../capability.ts";
import { hostOf } from "../../grants/hosts.ts";
import type { Navigation } from "./driver.ts";

/** A navigation needs the grant that the same request would need from `fetch`. */
export function intentOf({ url, method }: Navigation): { summary: string; risk: Risk; access: Access[] } {
  const resource = hostOf(new URL(url));
  return method === "GET"
    ? { summary: `open ${url}`, risk: "read", access: [{ kind: "get", resource }] }
    : { summary: `send a form to ${url}`, risk: "write", access: [{ kind: "net", resource }] };
}
