import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Choice, TableOptions } from "../../../core/capabilities/table/report.ts";
import { toText } from "../../../memory/store.ts";
import { readTableOptions, writeTableOptions } from "../../host/table_options.ts";
import { Code } from "../../ui/code.tsx";
import { useLoad } from "../../ui/hooks.ts";
import { Picture } from "../../ui/picture.tsx";
import { Action } from "../controls.tsx";
import { listFiles, readFile } from "../files.ts";
import { Icon } from "../icon.tsx";
import { importSkillFiles } from "../panels/skills.tsx";
import type { PanelProps } from "../playground.ts";
import { TableControls, withOptions } from "./table_controls.tsx";

/** A file as the sandbox will read it, with what was guessed. The next message names it to the model. */
export function FileCard({ playground, runtime, path }: PanelProps & { path: string }): VNode {
  const { store } = runtime;
  const { value: stored } = useLoad(async () => {
    const files = (await listFiles(store)).filter((file) => file.path.startsWith(path));
    return { files, options: await readTableOptions(store, path) as TableOptions | undefined };
  }, [playground.revision]);
  const { value: preview, error } = useLoad(async () => {
    if (!stored) return undefined;
    const [{ previewFile }, { Table }] = await Promise.all([import("./preview.ts"), import("../../ui/table.tsx")]);
    return { ...await previewFile(store, path), Table };
  }, [JSON.stringify(stored)]);
  const { table, failure, exported } = preview ?? {};
  const grid = useMemo(
    () => table ? { columns: table.columns.map(({ name }) => name), rows: table.rows } : preview?.listing,
    [preview],
  );
  const options = stored?.options;
  const keep = (chosen?: TableOptions) => playground.attempt(() => writeTableOptions(store, path, chosen));
  const choose = (change: TableOptions) => keep(withOptions(options, change));

  async function importIt(): Promise<string | undefined> {
    const bytes = await readFile(store, path);
    playground.attachments.putAway(path);
    if (exported === "skills") return await importSkillFiles(runtime.recall.library, [new File([bytes], path)]);
    await playground.import(path.replace(/\.json$/i, ""), toText(bytes));
  }

  return (
    <section class="step file-card from-top" aria-label={path}>
      <header>
        <Icon name={path.endsWith("/") ? "folder" : "files"} />
        <div class="words">
          <strong dir="auto">{path}</strong>
          <small>{preview ? `${preview.summary}, read in this tab` : error ?? "Reading"}</small>
        </div>
        {exported && (
          <Action class="primary" onPress={() => playground.attempt(importIt)}>
            {exported === "skills" ? "Import" : "Open"}
          </Action>
        )}
        <button
          type="button"
          class="quiet"
          aria-label={`Put ${path} away`}
          onClick={() => playground.attachments.putAway(path)}
        >
          <Icon name="close" />
        </button>
      </header>
      {(table?.details ?? (failure ? [failure] : [])).map(({ detail, choices }) => (
        <div key={detail} class="note warning row">
          <p>{detail}</p>
          {choices.map((choice) => (
            <Action
              key={choice.label}
              onPress={() => choose(choice.options)}
            >
              {labelOf(choice)}
            </Action>
          ))}
        </div>
      ))}
      {(table || options) && <TableControls table={table} options={options} onChoose={choose} onReset={() => keep()} />}
      {preview && grid && <preview.Table key={grid.columns.join()} {...grid} />}
      {preview?.picture && <Picture name={path} bytes={preview.picture} />}
      {preview?.text && <Code plain text={preview.text} />}
    </section>
  );
}

/** Somebody who cannot say whether dates are day-first can still say which day one of them is. */
function labelOf({ label, options, reading }: Choice): string {
  if (!reading) return label;
  if (!options.dates) return `It means ${reading}`;
  const day = new Date(reading.slice(0, 10));
  return `It means ${day.toLocaleDateString(undefined, { dateStyle: "long", timeZone: "UTC" })}`;
}
