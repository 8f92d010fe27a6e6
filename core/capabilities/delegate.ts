import type { Capability } from "../capability.ts";

/** The capabilities that hand work to a model. */
export const DELEGATING: Capability[] = [];
