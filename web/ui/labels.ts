import { createContext } from "preact";
import { useContext } from "preact/hooks";

/** Every word that the components show. `{}` stands for a value, and `|` parts the singular from the plural. */
const LABELS = {
  conversation: "Conversation",
  earlier: "Show earlier",
  message: "Message",
  placeholder: "Ask anything",
  placeholderBusy: "Add to this turn",
  send: "Send",
  stop: "Stop",
  queued: "Waiting for the next step: {}",
  placeholderAnswer: "Type your answer",
  thinking: "Thinking",
  writing: "Writing code",
  running: "Running",
  ok: "Ran",
  threw: "Failed",
  aborted: "Stopped",
  hostCalls: "{} host call|{} host calls",
  refused: "refused",
  more: "and {} more",
  modelCalls: "{} model call|{} model calls",
  tokens: "{} tokens in, {} out",
  cached: "{} cached",
  source: "From {}",
  compacted: "Earlier turns were summarised for the model.",
  reused: "Your work of {} was run again on this input: “{}”",
  recalled: "The model was shown your work of {}: “{}”",
  seen: "Shown to the model: {}",
  repair: "Adapt the skill to this input.",
  stoppedAfter: "It ran {} step, and {} failed.|It ran {} steps, and {} failed.",
  stoppedEffects: "It made {} change: {}.|It made {} changes, lately: {}.",
  stoppedHarmless: "It changed and sent nothing.",
  modelNote: "The model's note: {}",
  approve: "Allow this?",
  dangerous: "This can do lasting harm.",
  covers: "A lasting grant covers: {}",
  once: "Allow once",
  session: "This session",
  always: "Always",
  wider: "Widen it to: {}",
  no: "Deny",
  reason: "Or say why not",
  allFiles: "all files",
  readAccess: "read {}",
  writeAccess: "write {}",
  getAccess: "read from {}",
  netAccess: "send to {}",
  runAccess: "run {}",
  mcpAccess: "use {}",
  pageAccess: "use the pages of {}",
  envAccess: "read the variable {}",
  answer: "Answer",
  image: "Image: {}",
  table: "Table",
  rows: "{} row|{} rows",
  columnsLeftOut: "{} more column|{} more columns",
  save: "Save {}",
  showCode: "Show code",
  chart: "Chart. The arrow keys read out its values.",
  run: "Run",
  chooseFile: "Choose a file",
  noFile: "No file yet",
  dropFile: "or drop one here to run",
  optional: "optional",
  automatic: "Automatic",
  notANumber: "{} takes a number, such as 1200 or 4.5.",
  onePerLine: "One on each line",
};

/** Gives a label with its values filled in. */
export type Say = (label: keyof typeof LABELS, ...values: (string | number)[]) => string;

export const LabelsContext = createContext<Record<string, string>>({});

/** The labels that are provided around the component, else English. */
export function useSay(): Say {
  const given = useContext(LabelsContext);
  return (label, ...values) => fill(given[label] ?? LABELS[label], ...values);
}

export function fill(label: string, ...values: (string | number)[]): string {
  const form = label.split("|").at(values[0] === 1 ? 0 : -1)!;
  return form.replaceAll("{}", () => values.shift()?.toLocaleString() ?? "");
}

/** Making a format costs far more than using one, and every turn shows several times. */
const formats: Record<string, Intl.NumberFormat> = {};

export function duration(ms: number): string {
  const [value, unit] = ms < 1000 ? [ms, "millisecond"] : [ms / 1000, "second"];
  formats[unit] ??= Intl.NumberFormat(undefined, {
    style: "unit",
    unit,
    unitDisplay: "narrow",
    maximumFractionDigits: 1,
  });
  return formats[unit].format(value);
}
