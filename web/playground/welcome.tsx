import type { VNode } from "preact";
import { FileButton } from "../ui/file_input.tsx";
import { Action } from "./controls.tsx";
import { uploadOf } from "./files.ts";
import { Icon } from "./icon.tsx";
import type { Playground } from "./playground.ts";

export function Welcome({ playground }: { playground: Playground }): VNode {
  return (
    <div class="welcome">
      <span class="logo" />
      <h2>
        Ask once. <em>Keep what worked.</em>
      </h2>
      <p>
        Lambkin answers by writing JavaScript and running it in this tab. What works becomes a skill, which runs on next
        month's file without a model.
      </p>
      <FileButton class="drop" multiple onFiles={(files) => playground.attach(files.map(uploadOf))}>
        <Icon name="files" />
        <strong>Drop files, or choose some</strong>
        <small>
          Spreadsheets, PDFs, pictures, zips, folders or pasted cells. Nothing is uploaded.
        </small>
      </FileButton>
      <Examples playground={playground} />
    </div>
  );
}

export function Examples({ playground }: { playground: Playground }): VNode {
  const start = (name: "runBankExample" | "playRecording") => () =>
    playground.attempt(async () => (await import("./examples/examples.ts"))[name](playground));
  return (
    <div class="examples">
      <Action onPress={start("runBankExample")}>
        <Icon name="chart" />
        <strong>Where did the money go?</strong>
        <small>A bundled example skill turns a made-up bank statement into a chart and an .xlsx.</small>
      </Action>
      <Action onPress={start("playRecording")}>
        <Icon name="play" />
        <strong>Watch a model at work</strong>
        <small>A recording of a small model. Its code really runs, so its functions are yours afterwards.</small>
      </Action>
    </div>
  );
}
