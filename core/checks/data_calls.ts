/** The host functions whose results the notes are about. */
export const DATA_CALLS = ["fs.table", "fs.read", "fs.lines", "fetch", "web.rows", "sql"];
