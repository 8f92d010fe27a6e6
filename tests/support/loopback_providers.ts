/** For `deno run --preload`: moves every provider to the server at PROVIDERS_URL, before Lambkin starts. */
import { PROVIDERS } from "../../core/model/providers.ts";

const { href } = new URL(Deno.env.get("PROVIDERS_URL")!);
for (const provider of PROVIDERS) provider.baseUrl = href;
