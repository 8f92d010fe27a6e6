import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { testConnection } from "../../../core/model/open_model.ts";
import { PROVIDERS } from "../../../core/model/providers.ts";
import { preventingDefault } from "../../ui/input.ts";
import { beginSignIn } from "../../ui/sign_in.ts";
import { Check, Dialog, Field, useTask } from "../controls.tsx";
import type { Playground } from "../playground.ts";
import { addressOf, type Choice, modelSettings, presetOf } from "./choice.ts";
import { TabModel } from "./tab_model.tsx";

/** Each with the provider that it starts from. */
const HOSTED = { title: "A provider", hint: "With your key", provider: "openrouter" };
const OWN_SERVER = { title: "Your server", hint: "Such as Ollama", provider: "ollama" };
const IN_TAB = { title: "In this tab", hint: "No key; small", provider: "tab" };

function wayOf(choice: Choice): typeof HOSTED {
  if (choice.provider === IN_TAB.provider) return IN_TAB;
  return presetOf(choice)?.keyVariables.length ? HOSTED : OWN_SERVER;
}

export function ModelDialog({ playground, opening }: { playground: Playground; opening: symbol }): VNode {
  const current = playground.model.settings.choice;
  const [choice, setChoice] = useState<Choice>(current ?? { provider: HOSTED.provider });
  // A key belongs to one provider, so nothing that was typed comes along to another.
  const pick = (provider: string) => setChoice(provider === current?.provider ? current : { provider });
  const use = (choice?: Choice) => playground.model.choose(choice).then(close);

  function close(): void {
    if (playground.modelDialog === opening) playground.set({ modelDialog: undefined });
  }

  return (
    <Dialog title="Choose a model" onClose={close}>
      <div class="ways" role="radiogroup" aria-label="Where it runs">
        {[HOSTED, OWN_SERVER, IN_TAB].map((way) => (
          <label key={way.title}>
            <input
              type="radio"
              name="way"
              checked={way === wayOf(choice)}
              autofocus={way === wayOf(choice)}
              onChange={() => pick(current && wayOf(current) === way ? current.provider : way.provider)}
            />
            <strong>{way.title}</strong>
            <small>{way.hint}</small>
          </label>
        ))}
      </div>
      {wayOf(choice) === IN_TAB
        ? <TabModel onUse={() => use(choice)} />
        : <Remote choice={choice} setChoice={setChoice} pick={pick} use={use} />}
      {current && (
        <button type="button" class="quiet forget" onClick={() => playground.attempt(() => use(undefined))}>
          Forget the current model{current.key && " and its key"}
        </button>
      )}
    </Dialog>
  );
}

interface RemoteProps {
  choice: Choice;
  setChoice(choice: Choice): void;
  pick(provider: string): void;
  use(choice: Choice): Promise<void>;
}

function Remote({ choice, setChoice, pick, use }: RemoteProps): VNode {
  const preset = presetOf(choice);
  const hosted = wayOf(choice) === HOSTED;
  const task = useTask([choice]);
  const change = (fields: Partial<Choice>) => setChoice({ ...choice, ...fields });
  const presets = PROVIDERS.filter(({ keyVariables }) => keyVariables.length > 0 === hosted);
  const signIn = () => task.start(() => beginSignIn({ ...choice, key: undefined }));
  const test = () =>
    task.start(async (signal) => `Connected. ${await testConnection(modelSettings(choice), { signal })} answered.`);

  return (
    <form class="stack" onSubmit={preventingDefault(() => task.start(() => use(choice)))}>
      <div class="pair">
        <label class="field">
          <span>{hosted ? "Provider" : "Server"}</span>
          <select value={choice.provider} onChange={({ currentTarget }) => pick(currentTarget.value)}>
            {presets.map(({ id, label }) => <option key={id} value={id}>{label}</option>)}
            {!hosted && <option value="custom">Any OpenAI-compatible one</option>}
          </select>
        </label>
        <Field
          label="Model"
          placeholder={preset?.defaultModel ?? "The first that it has"}
          value={choice.model}
          onText={(model) => change({ model })}
        />
      </div>
      {!hosted && (
        <Field
          label="Base URL"
          type="url"
          required={!preset}
          placeholder={preset?.baseUrl ?? "https://example.com/v1"}
          value={choice.baseUrl}
          onText={(baseUrl) => change({ baseUrl })}
        />
      )}
      <Field
        label={hosted ? "API key" : "API key, if it needs one"}
        type="password"
        required={hosted}
        value={choice.key}
        onText={(key) => change({ key })}
      >
        {choice.provider === "openrouter" && <button type="button" onClick={signIn}>Sign in with OpenRouter</button>}
      </Field>
      <Check checked={choice.keepKey} onCheck={(keepKey) => change({ keepKey })} label="Keep the key in this browser">
        Unencrypted. Otherwise it is gone when the page closes or reloads.
      </Check>
      {!hosted && (
        <Check
          checked={choice.blocks}
          onCheck={(blocks) => change({ blocks })}
          label="This model has no tool calls"
        >
          Sets the tool mode to "blocks": it writes its code in fenced blocks.
        </Check>
      )}
      <p class="note">
        Your messages, and whatever the code prints, go straight from this page to{" "}
        {addressOf(choice)?.host ?? "that server"}.{" "}
        {preset?.browserAdvice?.replace("this page's origin", location.origin)}
      </p>
      {task.report}
      <div class="row end">
        <button type="button" onClick={test}>{task.running ? "Testing…" : "Test connection"}</button>
        <button type="submit" class="primary">Use this model</button>
      </div>
    </form>
  );
}
