/** The little English that search knows. Other languages match by their words alone. */

/** Words that say nothing about a topic. */
export const FILLER = new Set(
  `a about all also am an and any are as at be been but by can could did do does each for from get give got had has have
  how i if in into is it its just me my of on or our please s should so some t than that the their them then there these
  they this those to up us was we were what when which will with would you your`.split(/\s+/),
);

/** Words that requests of every kind have. */
export const GENERIC = `again csv data every file here input last let like make need new next now one out path read
  result return run same see show tell thanks use want well work`;

/** Words that people use for one another when they ask for everyday jobs. */
export const SYNONYMS = [
  "delete remove drop strip erase",
  "find search locate lookup",
  "sum total add tally much altogether",
  "count many number",
  "average mean",
  "biggest largest big large huge highest top",
  "frequent often common",
  "merge combine join concatenate",
  "convert turn transform",
  "compare difference differ diff",
  "duplicate dedupe twice repeated",
  "empty blank missing null",
  "check validate verify",
  "invalid malformed broken bad",
  "error failure exception fail",
  "chart plot graph histogram",
  "folder directory",
  "spreadsheet sheet workbook excel xlsx",
  "photo picture image",
  "site website page",
  "send post notify",
  "price cost",
  "sales revenue sell sold",
  "expense spending spent",
  "customer client",
  "employee staff worker",
  "config configuration settings",
  "summary summarize summarise overview",
  "name called who",
  "live home city where",
  "prefer favourite favorite like",
];
