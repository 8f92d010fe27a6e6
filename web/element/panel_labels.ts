import type { Settings } from "./settings.ts";

export type Labels = typeof PANEL_LABELS & Settings["labels"];

/** The words that only the loaded panel shows. They are filled in as those of web/ui/labels.ts are. */
export const PANEL_LABELS = {
  ask: "Ask",
  tools: "Tools",
  close: "Close",
  loading: "Loading",
  found: "Results: {}",
  nothingFound: "Nothing was found. Try other words.",
  resting: "The assistant is not available right now. You can still use the rest.",
  unanswered: "The assistant could not answer this. Please try again in a while.",
  unchecked: "This answer could not be checked against its sources.",
  stopped: "Stopped.",
  retrying: "This is taking longer than usual",
  related: "From this site's pages",
  earlierAnswers: "Your earlier questions",
  notKept: "This browser does not keep the conversation from page to page.",
  back: "Back",
  recorded: "A recording of {}. The code really runs; no model is asked.",
  eraseSure: "Erase it all?",
  erased: "Erased from this browser.",
  forgetModel: "Stop using {}",
  signIn: "Sign in with OpenRouter",
  provider: "Provider",
  otherProvider: "Another",
  address: "Address",
  apiKey: "API key",
  modelName: "Model",
  connect: "Connect",
  keyNote: "Your key stays in this tab and goes only to your provider. This site's scripts could read it.",
};
