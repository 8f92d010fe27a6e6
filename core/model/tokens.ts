/** An estimate of the tokens in a text that errs on the high side. */
export function estimateTokens(text: string): number {
  return Math.ceil(new TextEncoder().encode(text).length / 2);
}
