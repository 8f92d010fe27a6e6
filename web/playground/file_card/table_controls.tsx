/** The controls by which a user says how a file is to be read as a table. */
import type { VNode } from "preact";
import type { Description, TableOptions } from "../../../core/capabilities/table/report.ts";
import { count } from "../../../memory/text.ts";
import { Check, Fold, Select } from "../controls.tsx";

const DATES = { dmy: "Day first", mdy: "Month first", ymd: "Year first" };
const DECIMALS = { ".": "1,234.50", ",": "1.234,50" };
const SEPARATORS = { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar" };
const ENCODINGS = {
  "utf-8": "Unicode",
  "windows-1252": "Western",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "shift_jis": "Japanese",
  "euc-kr": "Korean",
  "gbk": "Chinese, simplified",
  "big5": "Chinese, traditional",
};
const TYPES = { text: "Text", number: "Number", date: "Date" };
const REASONS = { title: "above the table", header: "a repeated header", total: "a total", note: "a note" };
const HEADER_LINES = 40;
const TYPED_COLUMNS = 200;

interface Props {
  /** It is missing if the file cannot be read with the options that were chosen. */
  table?: Description;
  options?: TableOptions;
  onChoose(change: TableOptions): unknown;
  onReset(): unknown;
}

/** An option that is undefined in `change` is dropped. Gives nothing if none is left. */
export function withOptions(options: TableOptions = {}, change: TableOptions): TableOptions | undefined {
  // Lines that were picked in one sheet mean nothing in another, nor do types once the columns have other names.
  const isOtherSheet = "sheet" in change || "table" in change;
  const isRenamed = isOtherSheet || "header" in change || "separator" in change || "encoding" in change;
  const before = isOtherSheet ? { ...options, header: undefined, keepAll: undefined } : options;
  const types = withoutBlanks({ ...!isRenamed && options.types as object, ...change.types as object });
  return withoutBlanks({ ...before, ...change, types });
}

function withoutBlanks<Fields extends object>(fields: Fields): Fields | undefined {
  const entries = Object.entries(fields).filter(([, value]) => value !== undefined);
  return entries.length ? Object.fromEntries(entries) as Fields : undefined;
}

export function TableControls({ table, options, onChoose, onReset }: Props): VNode {
  const { layout, columns = [] } = table ?? {};
  const types = Object(options?.types) as Record<string, string>;
  const named = (names: string[]) => Object.fromEntries(names.map((name) => [name, name]));
  const lines = Array.from({ length: HEADER_LINES }, (_, i) => [String(i + 1), `Row ${i + 1}`]);

  /** Its first entry leaves the option to the reader, and says what that found. */
  function control(label: string, name: Exclude<keyof TableOptions, "types" | "keepAll">, offered: object): VNode {
    const chosen = options?.[name];
    const found = chosen === undefined && layout?.[name] !== undefined && Reflect.get(offered, String(layout[name]));
    const valueOf = (word: string) => name === "header" ? JSON.parse(word) : word;
    return (
      <Select
        label={label}
        value={String(chosen ?? "")}
        offered={[["", found ? `${found} (auto)` : "Automatic"], ...Object.entries(offered)]}
        onPick={(word) => onChoose({ [name]: word ? valueOf(word) : undefined })}
      />
    );
  }

  return (
    <Fold title="Change how it is read" detail={options && "changed by you"}>
      <div class="options">
        {layout?.sheets?.[1] !== undefined && control("Sheet", "sheet", named(layout.sheets))}
        {layout?.tables?.[1] !== undefined && control("Table", "table", named(layout.tables))}
        {layout?.header !== true && control("Header row", "header", { ...Object.fromEntries(lines), false: "None" })}
        {control("Dates", "dates", DATES)}
        {control("Decimals", "decimal", DECIMALS)}
        {layout?.format === "csv" && control("Separator", "separator", SEPARATORS)}
        {layout?.format === "csv" && control("Encoding", "encoding", ENCODINGS)}
      </div>
      {columns.length > 0 && <h3>Column types</h3>}
      <div class="options">
        {columns.slice(0, TYPED_COLUMNS).map(({ name, type }) => (
          <Select
            key={name}
            label={name}
            value={Object.hasOwn(types, name) ? types[name] : ""}
            offered={[
              ["", Object.hasOwn(types, name) ? "Automatic" : `${Reflect.get(TYPES, type) ?? "Other"} (auto)`],
              ...Object.entries(TYPES),
            ]}
            onPick={(word) => onChoose({ types: { [name]: (word || undefined) as "text" } })}
          />
        ))}
      </div>
      {layout && layout.leftOutCount > 0 && (
        <>
          <h3>{count(layout.leftOutCount, "row")} left out</h3>
          <ul class="left-out" tabIndex={0}>
            {layout.leftOut.map(({ line, reason, cells }) => (
              <li key={line}>
                <small>Row {line}, {REASONS[reason]}</small> {cells.filter((cell) => cell ?? "").join(" · ")}
              </li>
            ))}
          </ul>
        </>
      )}
      {(options?.keepAll || layout?.leftOut.some(({ reason }) => reason !== "title")) && (
        <Check
          label="Keep totals and notes as rows"
          checked={options?.keepAll}
          onCheck={(keepAll) => onChoose({ keepAll: keepAll || undefined })}
        />
      )}
      <div class="row">
        <small class="grow">Your choices stay with this file, for every question and skill.</small>
        {options && <button type="button" class="quiet" onClick={onReset}>Forget my choices</button>}
      </div>
    </Fold>
  );
}
