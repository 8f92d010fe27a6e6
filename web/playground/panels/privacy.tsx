import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { parseJson } from "../../../memory/json.ts";
import { useLoad } from "../../ui/hooks.ts";
import { preventingDefault } from "../../ui/input.ts";
import { useSay } from "../../ui/labels.ts";
import { describeAccess } from "../../ui/question.tsx";
import { Check, Confirm, Field, Fold, Item, List, size, useTask, when } from "../controls.tsx";
import type { Outbox, Sent } from "../outbox.ts";
import { RequestView } from "../request.tsx";
import type { PanelProps } from "../playground.ts";
import { useUnsent } from "../unsent.ts";

/** More would push the grants and secrets out of sight. */
const FIRST_LISTED = 5;

export function Privacy({ playground, runtime }: PanelProps): VNode {
  const { gate, secrets } = runtime;
  const { outbox, model } = playground;
  const say = useSay();
  const { count, requests } = outbox.log;
  const [listed, setListed] = useState(FIRST_LISTED);
  const grants = useLoad(() => gate.list(), [playground.revision]);

  function forget(name: string): void {
    delete playground.secrets[name];
    playground.attempt(() => secrets.remove(name));
  }

  return (
    <>
      <Check
        label="Review before sending"
        checked={model.settings.review}
        onCheck={(review) => playground.attempt(() => model.setReview(review))}
      >
        Every request to a model waits until you have seen it.
      </Check>

      <h3>Sent</h3>
      <List
        of={{ value: requests.slice(0, listed) }}
        empty={count ? `${count} sent, and none still listed.` : "Nothing has been sent from here."}
      >
        {(request) => (
          <li key={request.id}>
            <Fold
              title={new URL(request.url).host}
              detail={`${request.bytes ? size(request.bytes) : request.method} · ${when(request.at)}`}
            >
              <SentRequest outbox={outbox} request={request} />
            </Fold>
          </li>
        )}
      </List>

      {requests.length > 0 && (
        <div class="row end">
          {requests.length > listed && (
            <button type="button" class="quiet back" onClick={() => setListed(Infinity)}>
              Show all {requests.length}
            </button>
          )}
          <Confirm label="Clear the list" onConfirm={() => playground.attempt(() => outbox.forget())} />
        </div>
      )}

      <h3>Grants</h3>
      <List of={grants} empty="Nothing is granted. The agent asks first.">
        {(grant) => {
          const title = describeAccess([grant], say);
          return (
            <Item
              key={title + grant.lasting + grant.risk}
              title={title}
              detail={grant.lasting ? "always" : "until this session closes"}
            >
              <Confirm label="Revoke" of={title} onConfirm={() => playground.attempt(() => gate.revoke(grant))} />
            </Item>
          );
        }}
      </List>

      <h3>Secrets</h3>
      <List of={{ value: secrets.list() }} empty="Keys that code can use, at hosts you name, but never see.">
        {({ name, hosts, kept }) => (
          <Item key={name} title={name} detail={`${hosts.join(", ")} · ${kept ? "kept" : "until the page closes"}`}>
            <Confirm
              label="Delete"
              of={name}
              onConfirm={() =>
                forget(name)}
            />
          </Item>
        )}
      </List>
      <Fold title="Add a secret">
        <NewSecret playground={playground} runtime={runtime} />
      </Fold>
    </>
  );
}

function SentRequest({ outbox, request }: { outbox: Outbox; request: Sent }): VNode | null {
  const { value } = useLoad(async () => ({ body: await outbox.body(request) }), [request.id]);
  return value ? <RequestView request={request} body={value.body} /> : null;
}

const BLANK = { name: "", hosts: "", value: "", keep: false };

function NewSecret({ playground, runtime }: PanelProps): VNode {
  const [json, setJson] = useUnsent(playground.unsent.place("secret", { inRam: true }));
  const form = { ...BLANK, ...parseJson(json) as object };
  const setForm = (fields: typeof BLANK) => setJson(JSON.stringify(fields));
  const { name, hosts, value, keep } = form;
  const task = useTask([]);
  const bound = (key: "name" | "hosts" | "value") => ({
    required: true,
    value: form[key],
    onText: (text: string) => setForm({ ...form, [key]: text }),
  });

  async function add(): Promise<void> {
    const secret = { value, hosts: hosts.split(/[\s,]+/).filter(Boolean) };
    await runtime.secrets.add(name, secret, { keep });
    if (keep) delete playground.secrets[name];
    else playground.secrets[name] = secret;
    setForm(BLANK);
    playground.set({ message: { text: `Code can now send secret("${name}") to ${hosts}.` } });
  }

  return (
    <form class="stack" onSubmit={preventingDefault(() => task.start(add))}>
      <Field label="Name" placeholder="GITHUB_TOKEN" {...bound("name")} />
      <Field label="Hosts" placeholder="api.github.com" {...bound("hosts")} />
      <Field label="Value" type="password" {...bound("value")} />
      <Check label="Keep it in this browser" checked={keep} onCheck={(keep) => setForm({ ...form, keep })}>
        Unencrypted.
      </Check>
      {task.report}
      <div class="row">
        <button type="submit">Add</button>
      </div>
    </form>
  );
}
