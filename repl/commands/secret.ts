import { normalHost } from "../../core/grants/hosts.ts";
import { Secrets } from "../../core/grants/secrets.ts";
import { LambkinError } from "../../memory/errors.ts";
import { requireSaving } from "./checks.ts";
import { type Command, misuse, withVerb } from "./command.ts";

export const command: Command = {
  usage: [
    ["secret", "list the secrets, by name and host"],
    ["secret add NAME@HOST[,HOST]", "keep a key, typed without echo or piped in"],
    ["secret login NAME@HOST --issuer URL --scope S", "sign in with OAuth, for a token that refreshes itself"],
    ["secret login … --client-id ID [--client-secret] [--port N]", "as a client that you registered"],
    ["secret login … --authorize-url URL --token-url URL", "where there is no issuer to ask"],
    ["secret rm NAME", "forget one"],
  ],
  flags: {
    issuer: "string",
    scope: "string",
    "client-id": "string",
    "client-secret": "boolean",
    port: "string",
    "authorize-url": "string",
    "token-url": "string",
  },
  async run(invocation) {
    const { words, options, platform, runtime, readSecret } = invocation;
    const secrets = runtime?.secrets ?? await Secrets.open(platform.store, options.secrets);
    const [verb, subject, ...extra] = words[0]?.includes("@") ? ["add", ...words] : withVerb(words);

    if (verb === "list" && !subject) {
      const value = secrets.list();
      const width = Math.max(...value.map(({ name }) => name.length));
      const lines = value.map(({ name, hosts, kept }) =>
        `${name.padEnd(width)}  ${hosts.join(", ")}${kept ? "" : "  (not saved)"}`
      );
      return { value, text: lines.join("\n") || "There are no secrets. Add one with `secret add NAME@HOST`." };
    }
    if (verb === "rm" && subject && !extra.length) {
      if (!runtime) requireSaving(options, "secret rm");
      if (await secrets.remove(subject)) return { value: { name: subject }, text: `Removed ${subject}.` };
      throw new LambkinError("not_found", `There is no secret ${subject}. \`secret\` lists them.`);
    }
    const [, name, list] = /^([a-z_]\w*)(?:@(.+))?$/i.exec(subject ?? "") ?? [];
    if (verb === "login" && name && !extra.length) {
      return await (await import("./login.ts")).secretLogin(name, list?.split(",").map(normalHost), invocation);
    }
    // The words are never repeated here, since one of them may be the key.
    if (!/^(add|set)$/.test(verb) || !list || extra.length) {
      const forms = "`secret add NAME@HOST`, `secret login NAME@HOST`, `secret rm NAME` or `secret`";
      throw misuse(`Write ${forms}. The value is asked for, so that no history keeps it.`);
    }
    const hosts = list.split(",").map(normalHost);
    const keep = options.save !== false;
    if (!keep && !runtime) throw misuse(`With --no-save nothing is kept. Use --secret ${subject}.`);
    await secrets.add(name, { value: await readSecret(`Value of ${name}: `), hosts }, { keep });
    return { value: { name, hosts }, text: `secret("${name}") is now set, for ${hosts.join(", ")} only.` };
  },
};
