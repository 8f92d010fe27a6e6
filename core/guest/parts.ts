import type { Part } from "./part.ts";
import { blobPart } from "./web/blob.ts";
import { clonePart } from "./web/clone.ts";
import { consolePart } from "./web/console.ts";
import { cryptoPart } from "./web/crypto.ts";
import { encodingPart } from "./web/encoding.ts";
import { eventsPart } from "./web/events.ts";
import { formsPart } from "./web/forms.ts";
import { headersPart } from "./web/headers.ts";
import { httpPart } from "./web/http.ts";
import { intlPart } from "./web/intl.ts";
import { methodsPart } from "./web/methods.ts";
import { runtimePart } from "./web/runtime.ts";
import { urlPart } from "./web/url.ts";

/** The standard globals that QuickJS lacks, or has in a form that would not replay. */
export const PARTS: Part[] = [
  methodsPart,
  blobPart,
  clonePart,
  consolePart,
  cryptoPart,
  encodingPart,
  eventsPart,
  formsPart,
  headersPart,
  httpPart,
  intlPart,
  runtimePart,
  urlPart,
];
