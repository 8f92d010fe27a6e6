import type { VNode } from "preact";
import { listSessions } from "../../../memory/transcript/format.ts";
import { download } from "../../ui/download.ts";
import { FileButton } from "../../ui/file_input.tsx";
import { useLoad } from "../../ui/hooks.ts";
import { preventingDefault } from "../../ui/input.ts";
import { Action, Confirm, Field, Item, List, size, when } from "../controls.tsx";
import { readExportText } from "../sessions.ts";
import { Examples } from "../welcome.tsx";
import type { PanelProps } from "../playground.ts";
import { useUnsent } from "../unsent.ts";

export function Sessions({ playground, runtime }: PanelProps): VNode {
  const { store } = playground.storage;
  const current = playground.hostedAt ? undefined : playground.name;
  const sessions = useLoad(() => listSessions(store), [playground.revision]);
  const [wish, setWish] = useUnsent(playground.unsent.place("session-name"));

  function go(work: () => Promise<unknown>): Promise<void> {
    playground.showConversation();
    return playground.attempt(work);
  }

  const save = (data: boolean) =>
    playground.attempt(async () =>
      download(`${playground.name}.json`, JSON.stringify(await runtime.history.export({ data })))
    );
  const load = ([file]: File[]) =>
    go(async () => await playground.import(file.name.replace(/\.json$/i, ""), await readExportText(file.stream())));

  async function start(): Promise<void> {
    setWish("");
    if (!await playground.openNew(wish)) setWish(wish);
  }

  const waiting = playground.working ? "When the work ends…" : undefined;
  return (
    <>
      <form onSubmit={preventingDefault(() => go(start))}>
        <Field label="New session" placeholder="Its name" value={wish} onText={setWish}>
          <button type="submit">Start</button>
        </Field>
      </form>
      <List of={sessions} empty="A session is listed once something has happened in it.">
        {({ name, bytes, modifiedMs }) => (
          <Item
            key={name}
            title={<>{name} {name === current && <span class="tag">open</span>}</>}
            detail={`${size(bytes)} · ${when(modifiedMs)}`}
            onOpen={name === current ? undefined : () => go(() => playground.open(name))}
          >
            <Confirm
              label="Delete"
              of={name}
              onConfirm={() => playground.attempt(() => playground.deleteSession(name))}
            />
          </Item>
        )}
      </List>

      <h3>Export and import</h3>
      <p class="about">
        An export holds all that the session read. Without data, it holds the words and functions only.
      </p>
      <div class="row">
        <Action waiting={waiting} onPress={() => save(true)}>Export</Action>
        <Action waiting={waiting} onPress={() => save(false)}>Without data</Action>
        <FileButton accept=".json" onFiles={load}>Import</FileButton>
      </div>

      <h3>Examples</h3>
      <Examples playground={playground} />
    </>
  );
}
