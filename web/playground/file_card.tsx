import type { VNode } from "preact";
import type { Store } from "../../memory/store.ts";
import { readTableOptions, writeTableOptions } from "../host/table_options.ts";
import { Code } from "../ui/code.tsx";
import { useLoad } from "../ui/hooks.ts";
import { size } from "./controls.tsx";
import { readFile } from "./files.ts";
import { Icon } from "./icon.tsx";
import type { Playground } from "./playground.ts";
import type { Preview } from "./preview_worker.ts";

async function previewOf(store: Store, path: string, options: unknown): Promise<Preview> {
  const bytes = await readFile(store, path);
  const summary = size(bytes.length);
  const worker = new Worker(new URL("./preview_worker.ts", import.meta.url), { type: "module" });
  return await new Promise<Preview>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve({ summary, ...data });
    worker.onerror = () => reject(new Error("The file is kept, but its preview failed. Reload the page."));
    worker.postMessage({ bytes, path, options }, [bytes.buffer]);
  }).finally(() => worker.terminate());
}

/** A file as the sandbox will read it, with what was guessed. The next message names it to the model. */
export function FileCard({ playground, path }: { playground: Playground; path: string }): VNode {
  const { value: options } = useLoad(() => readTableOptions(playground.home, path), [playground.revision]);
  const { value, error } = useLoad(async () => {
    const [preview, { Table }] = await Promise.all([
      previewOf(playground.home, path, options),
      import("../ui/table.tsx"),
    ]);
    return { ...preview, table: preview.grid && <Table {...preview.grid} /> };
  }, [path, JSON.stringify(options)]);

  function choose(option: object): void {
    playground.attempt(() => writeTableOptions(playground.home, path, { ...options, ...option }));
  }

  return (
    <section class="step file-card from-top" aria-label={path}>
      <header>
        <Icon name="files" />
        <div class="words">
          <strong>{path}</strong>
          <small>{value ? `${value.summary}, nothing sent` : error ?? "Reading"}</small>
        </div>
        <button type="button" class="quiet" aria-label={`Put ${path} away`} onClick={() => playground.putAway(path)}>
          <Icon name="close" />
        </button>
      </header>
      {value?.warnings.map((warning) => <Warning key={warning} text={warning} onChoose={choose} />)}
      {value?.table}
      {value?.text && <Code plain text={value.text} />}
    </section>
  );
}

/** Where the reader names the options that would settle a doubt, they become buttons. */
function Warning({ text, onChoose }: { text: string; onChoose(option: object): void }): VNode {
  const choices = [...text.matchAll(/\{ (dates|decimal): "([\w.,]+)" \} for (\S*\d)/g)];
  return (
    <div class="note warning row">
      <p>{choices.length ? text.replace(/; pass \{.*/, ".") : text}</p>
      {choices.map(([whole, key, style, reading]) => (
        <button
          key={whole}
          type="button"
          onClick={() => onChoose({ [key]: style })}
        >
          It means {key === "dates" ? inWords(reading) : reading}
        </button>
      ))}
    </div>
  );
}

function inWords(date: string): string {
  return new Date(date.slice(0, 10)).toLocaleDateString(undefined, { dateStyle: "long", timeZone: "UTC" });
}
