import { checkChart } from "../../core/capabilities/chart/spec.ts";
import { LambkinError } from "../../memory/errors.ts";
import { type Command, misuse } from "./command.ts";
import { requireReplaceable, writeOutput } from "./files.ts";
import { openToRead } from "./checks.ts";

const OWN_CHART = /^<svg [^>]* role="img" aria-label="[^"]* chart of [^"]*" font-family=/;

export const command: Command = {
  usage: [["svg FILE", "save the last chart that was shown"]],
  async run(invocation) {
    const [file, extra] = invocation.words;
    if (!file || extra) throw misuse("svg takes one file, as in: svg chart.svg");
    const { session } = await openToRead(invocation);
    const shown = session.path.filter((event) => event.type === "show").findLast(({ view }) => view === "chart");
    if (!shown) throw new LambkinError("not_found", "This session has shown no chart. show.chart(spec) draws one.");
    const { chartSvg } = await import("../../core/capabilities/chart/svg.ts");
    const svg = chartSvg(checkChart(JSON.parse(await session.log.get(shown) ?? "null")));
    if (file === "-") return { value: svg };
    await requireReplaceable(file, "a chart that Lambkin saved", OWN_CHART);
    await writeOutput(file, svg);
    return { value: { file }, text: `Saved the chart to ${file}.` };
  },
};
