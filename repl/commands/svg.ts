import { promisesBinary } from "../../core/capabilities/fs/file_kind.ts";
import { LambkinError } from "../../memory/errors.ts";
import { toText } from "../../memory/store.ts";
import type { Event, EventOf } from "../../memory/transcript/events.ts";
import { diskTools } from "../host/host_tools.ts";
import { openToRead } from "./checks.ts";
import { type Command, misuse } from "./command.ts";
import { requireReplaceable, writeOutput } from "./files.ts";

const OWN_CHART =
  /^<svg [^>]* role="img" aria-label="[^"]* chart of [^"]*" font-family=|^.PNG[^]{20,40}Software.Lambkin/;

const isChart = (event: Event): event is EventOf<"show"> => event.type === "show" && event.view === "chart";

export const command: Command = {
  usage: [["svg FILE", "save the last chart that was shown, as .svg or .png"]],
  async run(invocation) {
    const [file, extra] = invocation.words;
    if (!file || extra) throw misuse("svg takes one file, as in: svg chart.svg");
    const format = /\.png$/i.test(file) ? "png" : "svg";
    if (format === "svg" && promisesBinary(file)) throw misuse(`A chart is saved as .svg or .png, not as ${file}.`);
    const { session } = await openToRead(invocation);
    await session.loadUntil((path) => path.some(isChart));
    const shown = session.path.findLast(isChart);
    if (!shown) throw new LambkinError("not_found", "This session has shown no chart. show.chart(spec) draws one.");
    const { chartFile } = await import("../../core/capabilities/chart/chart_file.ts");
    const bytes = await chartFile(JSON.parse(await session.blobs.get(shown) ?? "null"), format, diskTools);
    if (file === "-") return { value: toText(bytes) };
    await requireReplaceable(file, "a chart that Lambkin saved", OWN_CHART);
    await writeOutput(file, bytes);
    return { value: { file }, text: `Saved the chart to ${file}.` };
  },
};
