import type { Capability } from "../capability.ts";

/** The capabilities that every surface has. */
export const PORTABLE: Capability[] = [];
