import { type Call, perEval } from "../capability.ts";

/** The effects of an eval that failed after they were sent, so that they may or may not have happened. */
export const unanswered = perEval(() => new Set<Call>());
