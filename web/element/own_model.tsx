/** The visitor's own account or key. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { testConnection } from "../../core/model/open_model.ts";
import { PROVIDERS } from "../../core/model/providers.ts";
import { messageOf } from "../../memory/errors.ts";
import { beginSignIn, finishSignIn } from "../ui/sign_in.ts";
import type { Visit } from "./visit.ts";

export async function returnFromSignIn(visit: Visit): Promise<void> {
  visit.tab.change({ signingIn: undefined });
  const signedIn = await finishSignIn().catch((error) => void visit.showProblem(messageOf(error)));
  if (signedIn) await visit.useModel({ name: "openrouter", apiKey: signedIn.key });
}

export function OwnModel({ visit }: { visit: Visit }): VNode {
  const { labels } = visit;
  const [id, setId] = useState(PROVIDERS[0].id);
  const [trying, setTrying] = useState(false);
  const [problem, setProblem] = useState<string>();
  const provider = PROVIDERS.find((provider) => provider.id === id);

  function signIn(): void {
    visit.show("model", { signingIn: true, view: "ask" });
    beginSignIn().catch((error) => setProblem(messageOf(error)));
  }

  async function connect(event: Event): Promise<void> {
    event.preventDefault();
    if (trying) return;
    const fields = new FormData(event.target as HTMLFormElement) as Iterable<[string, string]>;
    const { model, baseUrl, apiKey } = Object.fromEntries(fields);
    const settings = { name: [id, model.trim()].filter(Boolean).join(":"), baseUrl, apiKey };
    setProblem(undefined);
    setTrying(true);
    await testConnection(settings, { signal: visit.ending.signal })
      .then(() => visit.useModel(settings), (error) => setProblem(messageOf(error)));
    setTrying(false);
  }

  const field = (label: string, control: VNode) => (
    <label class="field" key={label + id}>
      <span>{label}</span>
      {control}
    </label>
  );
  return (
    <div class="body">
      <form class="card" part="model-form" onSubmit={connect}>
        <label class="field">
          <span>{labels.provider}</span>
          <select part="input" value={id} onChange={({ currentTarget }) => setId(currentTarget.value)}>
            {PROVIDERS.map(({ id, label }) => <option key={id} value={id}>{label}</option>)}
            <option value="">{labels.otherProvider}</option>
          </select>
        </label>
        {!provider && field(labels.address, <input part="input" name="baseUrl" type="url" required />)}
        {provider?.keyVariables.length !== 0 &&
          field(
            labels.apiKey,
            <input part="input" name="apiKey" type="password" autocomplete="off" required={!!provider} />,
          )}
        {field(labels.modelName, <input part="input" name="model" placeholder={provider?.defaultModel} />)}
        <div class="row">
          <button type="submit" class="primary" part="button">{trying ? labels.loading : labels.connect}</button>
          {id === "openrouter" && <button type="button" part="button" onClick={signIn}>{labels.signIn}</button>}
        </div>
        {problem && <p class="note error" part="error" role="alert">{problem}</p>}
        <small>{labels.keyNote}</small>
      </form>
    </div>
  );
}
