import type { VNode } from "preact";
import { useLoad } from "../../ui/hooks.ts";
import { preventingDefault } from "../../ui/input.ts";
import { Confirm, Field, Item, List, when } from "../controls.tsx";
import type { PanelProps } from "../playground.ts";
import { useUnsent } from "../unsent.ts";

export function Facts({ playground, runtime: { recall: { facts } } }: PanelProps): VNode {
  const [text, setText] = useUnsent(playground.unsent.place("fact", { inRam: true }));
  const known = useLoad(async () => (await facts.list()).toReversed(), [playground.revision]);
  const remember = () => playground.attempt(() => facts.remember(text).then(() => setText("")));
  return (
    <>
      <p class="about">What stays true across sessions. The model is told those that bear on a question.</p>
      <form onSubmit={preventingDefault(remember)}>
        <Field label="New fact" placeholder="Our year ends in March" required value={text} onText={setText}>
          <button type="submit">Remember</button>
        </Field>
      </form>
      <List of={known} empty="No facts yet.">
        {({ id, text, at }) => (
          <Item key={id} title={text} detail={when(at)}>
            <Confirm label="Forget" of={text} onConfirm={() => playground.attempt(() => facts.forget(id))} />
          </Item>
        )}
      </List>
    </>
  );
}
