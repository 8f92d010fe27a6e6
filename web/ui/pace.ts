/** The pause between the steps of a recording. */
export const recordingPaceMs = (): number => matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 1200;
