/** The words of the shell. More are in panel_labels.ts and web/ui/labels.ts, and `labels` can replace any of them. */
export const SHELL_LABELS = {
  title: "Ask this site",
  searchTitle: "Search this site",
  toolsTitle: "Tools",
  search: "Search",
  message: "Message",
  placeholder: "Ask a question",
  send: "Send",
  searchPlaceholder: "What are you looking for?",
  play: "Watch a recorded session",
  ownModel: "Use your own model",
  erase: "Erase my data",
  broken: "This is not working right now. Please try again later.",
};

/** A name from code as people write it, unless `labels` has `skill:NAME`: `shippingCost` is "Shipping cost". */
export function skillLabel(labels: Record<string, string>, name: string): string {
  const words = name.replace(/(?<=[\p{Ll}\d])\p{Lu}(?!\p{Lu})/gu, (letter) => ` ${letter.toLowerCase()}`).replace(
    /_/g,
    " ",
  );
  return labels[`skill:${name}`] ?? words[0].toUpperCase() + words.slice(1);
}
