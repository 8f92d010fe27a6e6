import { changeConfig } from "../../core/config.ts";
import { type KeySources, resolveEndpoint } from "../../core/model/endpoint.ts";
import type { ModelSettings, Progress } from "../../core/model/model.ts";
import { type Provider, PROVIDERS } from "../../core/model/providers.ts";
import { listModels } from "../../core/model/remote/requests.ts";
import { LambkinError } from "../../memory/errors.ts";
import { count } from "../../memory/text.ts";
import { findRunningServers, testToolCall } from "../host/models/probe.ts";
import { KEYS_FILE, saveKey } from "../host/models/saved_keys.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { bold, listing, red, safe } from "../terminal/text.ts";
import { requireSaving } from "./checks.ts";
import { type Command, type Invocation, misuse, type Output } from "./command.ts";

/** One line of the first menu. Without `settings`, the user is asked for an address. */
interface Option {
  label: string;
  detail: string;
  settings?: ModelSettings;
  models?: string[];
  /** It was found on this machine, and needs nothing more. */
  ready?: boolean;
}

const KEYLESS: Option = {
  label: "No key, no server",
  detail: "a 1.9 GB download, slow; right on 19 of our 22 short test tasks",
  settings: { name: "local" },
};
const MENU_MODELS = 15;

export const command: Command = {
  usage: [
    ["setup", "choose a model, test it, and save the choice"],
    ["setup --model NAME [--base-url URL]", "the same without menus; a key can be piped in"],
  ],
  fits: (words) => !words.length,
  async run(invocation) {
    const { words, flags, options, terminal } = invocation;
    if (words.length) throw misuse("setup takes no words. It asks for a key, so that no history keeps it.");
    requireSaving(options, "setup");
    const setup = new Setup(invocation, await terminal?.());
    const [named] = [options.model].flat() as ModelSettings[];
    return await setup.save(await (flags.model || flags["base-url"] ? setup.verify(named) : setup.interview()));
  },
};

class Setup {
  readonly #keys: KeySources;

  constructor(private readonly invocation: Invocation, private readonly terminal: Terminal | undefined) {
    this.#keys = { env: invocation.platform.env, savedKey: invocation.platform.savedKey };
  }

  /** Asks until a model has passed its test. */
  async interview(): Promise<ModelSettings> {
    while (true) {
      const options = await this.#findOptions();
      if (!this.terminal) {
        const found = options.filter(({ ready }) => ready).map(({ settings }) => settings?.name);
        const names = [...found, "local"].join(", ");
        throw misuse(`There is no terminal to ask at. Write \`lambkin setup --model NAME\`; available here: ${names}.`);
      }
      this.#menu("Where should Lambkin get its model?", options.map(({ label, detail }) => [label, detail]));
      const option = await this.#pickOption(options);
      try {
        return option === KEYLESS ? KEYLESS.settings! : await this.verify(await this.#pickModel(option));
      } catch (error) {
        if (!(error instanceof LambkinError) || error.code === "no_answer" || this.invocation.signal.aborted) {
          throw error;
        }
        this.terminal.screen.say(safe(`${error.message} Nothing was saved.\n`), red);
      }
    }
  }

  /** Tests a model, and gives the settings under which it passed. A local one would first have to be downloaded. */
  async verify(settings: ModelSettings): Promise<ModelSettings> {
    if (settings.name?.includes(",")) throw misuse("setup takes one model. Write a fallback list in config.json.");
    if (/^local(:|$)/.test(settings.name ?? "")) return settings;
    const { say, signal } = this.invocation;
    const onProgress = (progress: Progress) => progress.type !== "delta" && say(progress.text);
    try {
      return await this.#withKey(settings, async (keyed) => {
        say(`Testing ${resolveEndpoint(keyed, this.#keys).name} with one call…`);
        return { ...keyed, name: await testToolCall(keyed, { ...this.#keys, signal, onProgress }) };
      });
    } catch (error) {
      const cannotCall = error instanceof LambkinError && error.code === "no_tool_calls";
      if (!cannotCall || !this.terminal || settings.toolMode === "blocks") throw error;
      say("This model made no tool call. It can write code blocks instead; then every js block that it writes is run.");
      if (!/^y/i.test(await this.#read("Try that? [y/N]: "))) throw error;
      return await this.verify({ ...settings, toolMode: "blocks" });
    }
  }

  async save(settings: ModelSettings): Promise<Output> {
    const { platform: { store, env }, options, runtime } = this.invocation;
    const { apiKey, baseUrl, toolMode } = settings;
    const endpoint = /^local(:|$)/.test(settings.name ?? "") ? undefined : resolveEndpoint(settings, this.#keys);
    // A server that lists no models is asked without a name, and goes by its address.
    const name = settings.name === endpoint?.url.host ? undefined : settings.name;
    if (endpoint && apiKey) await saveKey(store, endpoint.url.origin, apiKey);
    await changeConfig(store, { model: name, baseUrl, toolMode });
    options.model = { ...settings, name, apiKey: undefined };
    if (options.sources) options.sources.model = "config.json";
    await runtime?.setModel(options.model);

    const overriding = ["LAMBKIN_MODEL", "LAMBKIN_BASE_URL"].filter((variable) => env?.(variable));
    const lines = [
      endpoint
        ? `${settings.name} works.`
        : "The local model is downloaded at the first question, if it is not here yet.",
      `Saved in ${store.locate("config.json")}${
        apiKey ? `, and the key in ${KEYS_FILE}, which only you can read` : ""
      }.`,
      ...overriding.map((variable) => `${variable} is set, and overrides this choice until you unset it.`),
    ];
    return { value: { model: name, toolMode, keySaved: Boolean(apiKey) }, text: lines.join("\n") };
  }

  /** What is ready to use comes first. */
  async #findOptions(): Promise<Option[]> {
    const running = await findRunningServers(this.#keys.env ?? (() => undefined), this.invocation.signal);
    const servers = running.map(({ endpoint: { provider, url }, models }): Option => ({
      label: provider!.label,
      detail: `running at ${url.host}, with ${count(models.length, "model")}`,
      // An address from the environment is saved, so that it also holds where the variable is not set.
      settings: { name: provider!.id, baseUrl: url.href === provider!.baseUrl ? undefined : url.href },
      models,
      ready: models.length > 0,
    }));
    const hosted = PROVIDERS.filter(({ keyVariables }) => keyVariables.length).map((one) => this.#hostedOption(one));
    const other = { label: "Another server", detail: "any OpenAI-compatible address" };
    return [...servers, ...hosted, other as Option, KEYLESS].toSorted((a, b) => Number(!a.ready) - Number(!b.ready));
  }

  #hostedOption({ id, label, baseUrl, keyVariables }: Provider): Option {
    const variable = keyVariables.find((name) => this.#keys.env?.(name)?.trim());
    const found = variable ? `key found in ${variable}` : this.#keys.savedKey?.(new URL(baseUrl).origin) && "key saved";
    return { label, detail: found || "needs a key", settings: { name: id }, ready: Boolean(found) };
  }

  async #pickOption(options: Option[]): Promise<Option> {
    const usual = options[0].ready ? "1" : "";
    while (true) {
      const typed = (await this.#read(usual ? "Number [1]: " : "Number: ") || usual).toLowerCase();
      const named = options.find(({ label, settings }) => [label.toLowerCase(), settings?.name].includes(typed));
      const option = options[Number(typed) - 1] ?? named;
      if (option) return option;
      this.invocation.say(`Type a number from 1 to ${options.length}. Ctrl-C leaves everything as it is.`);
    }
  }

  async #pickModel(option: Option): Promise<ModelSettings> {
    const { signal, say } = this.invocation;
    const server = option.settings ?? { baseUrl: await this.#read("Its base URL, such as http://host:8000/v1: ") };
    const [settings, listed] = await this.#withKey(server, async (keyed) => {
      const models = option.models ??
        await listModels(resolveEndpoint(keyed, this.#keys), { signal }).catch((error) => {
          if (!["bad_endpoint", "unknown_model", "model_refused"].includes(error.code)) throw error;
          return [];
        });
      return [keyed, models.map((model) => model.replace(/^models\//, ""))] as const;
    });
    const usual = resolveEndpoint(settings, this.#keys).model;
    const models = [...new Set(usual && (listed.includes(usual) || !listed.length) ? [usual, ...listed] : listed)];
    const named = (model: string) => ({ ...settings, name: [settings.name, model].filter(Boolean).join(":") });
    if (!models.length) return named(await this.#read("The model's name, or Enter to let the server choose: "));

    for (let shown = models; shown.length > 1;) {
      this.#menu("Which model?", shown.slice(0, MENU_MODELS).map((model) => [model, ""]));
      if (shown.length > MENU_MODELS) {
        say(`  … and ${shown.length - MENU_MODELS} more. Part of a name narrows the list.`);
      }
      const typed = await this.#read("Number or name [1]: ") || "1";
      const chosen = shown.slice(0, MENU_MODELS)[Number(typed) - 1] ?? models.find((model) => model === typed);
      const matches = chosen ? [chosen] : models.filter((model) => model.toLowerCase().includes(typed.toLowerCase()));
      if (matches.length === 1) return named(matches[0]);
      if (matches.length) shown = matches;
      // A server may have models that it does not list.
      else if (!/^\d+$/.test(typed)) return named(typed);
    }
    return named(models[0]);
  }

  /** Asks for a key if the work turns out to need one. A wrong key in the environment would override any that is saved. */
  async #withKey<T>(settings: ModelSettings, work: (settings: ModelSettings) => Promise<T>): Promise<T> {
    try {
      return await work(settings);
    } catch (error) {
      if (!(error instanceof LambkinError) || !/^(no|wrong)_key$/.test(error.code) || settings.apiKey) throw error;
      const { key, keyVariable, url } = resolveEndpoint(settings, this.#keys);
      if (key && keyVariable) throw error;
      if (key) this.invocation.say(error.what ?? error.message);
      settings.apiKey = (await this.invocation.readSecret(`API key for ${url.host} (it is not shown): `)).trim();
      if (!settings.apiKey) throw error;
      return await work(settings);
    }
  }

  #menu(question: string, rows: [string, string][]): void {
    const { screen } = this.terminal!;
    const numbered = rows.map(([name, detail], index): [string, string] => {
      return [`${`${index + 1}`.padStart(2)}. ${safe(name)}`, detail];
    });
    screen.print(bold(question));
    screen.print(
      rows[0][1] ? listing(numbered, screen.size.columns) : numbered.map(([name]) => `  ${name}`).join("\n"),
    );
  }

  async #read(prompt: string): Promise<string> {
    return (await this.terminal!.readLine(prompt, { signal: this.invocation.signal })).trim();
  }
}
