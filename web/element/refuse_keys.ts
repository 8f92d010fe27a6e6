import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import { LambkinError } from "../../memory/errors.ts";

const KEY_NAME = /(^|-|api)(key|token|secret|authorization)$/;
const KEY_IN_URL = /\/\/[^/]*@|[?&][\w-]*(key|token|secret)=/i;

/** Throws `key_in_page` if one of the element's attributes holds a key. */
export function refuseKeys(element: Element): void {
  for (const { name, value } of element.attributes) {
    // Frameworks and translation tools mark elements with `key` and `data-…-key`, so these must also look the part.
    const named = KEY_NAME.test(name) && (/api|auth/.test(name) || /\w{16}/.test(value));
    if (named || looksLikeKey(value) || name === "endpoint" && KEY_IN_URL.test(value)) {
      throw new LambkinError(
        "key_in_page",
        `The attribute "${name}" holds a key, which every visitor could read and spend. ` +
          "Revoke that key, put a new one in the proxy, and name the proxy in `endpoint`.",
      );
    }
  }
}
