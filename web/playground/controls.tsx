/** The small parts that the panels and dialogs are made of. */
import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../memory/errors.ts";
import type { Loaded } from "../ui/hooks.ts";
import { Icon } from "./icon.tsx";

interface FieldProps {
  label: string;
  value?: string;
  onText(text: string): void;
  type?: "text" | "url" | "password";
  placeholder?: string;
  required?: boolean;
  autofocus?: boolean;
  /** Stands beside the input. */
  children?: ComponentChildren;
}

export function Field({ label, value = "", onText, type, children, ...rest }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <div class="row">
        <input
          id={id}
          type={type as "text"}
          value={value}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={({ currentTarget }) => onText(currentTarget.value)}
          {...rest}
        />
        {children}
      </div>
    </div>
  );
}

interface SelectProps {
  label: string;
  value: string;
  offered: [value: string, words: string][];
  onPick(value: string): unknown;
}

export function Select({ label, value, offered, onPick }: SelectProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <select id={id} value={value} onChange={({ currentTarget }) => onPick(currentTarget.value)}>
        {offered.map(([value, words]) => <option key={value} value={value}>{words}</option>)}
      </select>
    </div>
  );
}

interface CheckProps {
  label: string;
  checked?: boolean;
  onCheck(checked: boolean): void;
  children?: ComponentChildren;
}

export function Check({ label, checked = false, onCheck, children }: CheckProps): VNode {
  return (
    <label class="check">
      <input type="checkbox" checked={checked} onChange={({ currentTarget }) => onCheck(currentTarget.checked)} />
      <span>
        {label} <small>{children}</small>
      </span>
    </label>
  );
}

interface ActionProps {
  onPress(): unknown;
  class?: string;
  "aria-label"?: string;
  disabled?: boolean;
  /** Takes the place of its words while its work goes on. */
  waiting?: string;
  onBlur?(): void;
  children: ComponentChildren;
}

/** A button that takes no other press until its work has ended. */
export function Action({ onPress, waiting, children, ...button }: ActionProps): VNode {
  const busy = useRef(false);
  const [, redraw] = useState(false);
  async function press(): Promise<void> {
    if (busy.current) return;
    redraw(busy.current = true);
    await Promise.try(onPress).finally(() => redraw(busy.current = false));
  }
  return (
    <button type="button" aria-disabled={busy.current} onClick={press} {...button}>
      {busy.current && waiting || children}
    </button>
  );
}

/** A button for what cannot be undone: it asks for a second press. `of` tells a screen reader which one it is. */
export function Confirm({ label, of = "", onConfirm }: { label: string; of?: string; onConfirm(): unknown }): VNode {
  const [armed, setArmed] = useState(false);
  const text = armed ? `Really ${label.toLowerCase()}?` : label;
  async function press(): Promise<void> {
    setArmed(!armed);
    if (armed) await onConfirm();
  }
  return (
    <Action
      class={armed ? "quiet armed" : "quiet"}
      aria-label={`${text} ${of}`.trim()}
      onPress={press}
      onBlur={() => setArmed(false)}
    >
      {text}
    </Action>
  );
}

interface ItemProps {
  title: ComponentChildren;
  detail?: ComponentChildren;
  /** Makes the title a button. */
  onOpen?(): unknown;
  children?: ComponentChildren;
}

export function Item({ title, detail, onOpen, children }: ItemProps): VNode {
  const words = (
    <>
      <span dir="auto">{title}</span> <small>{detail}</small>
    </>
  );
  return (
    <li>
      {onOpen ? <Action class="words" onPress={onOpen}>{words}</Action> : <div class="words">{words}</div>}
      {children}
    </li>
  );
}

interface ListProps<T> {
  of: Loaded<T[]>;
  empty: string;
  children(item: T): VNode;
}

export function List<T>({ of: { value, error }, empty, children }: ListProps<T>): VNode | null {
  if (error) return <p class="note error">{error}</p>;
  if (!value) return null;
  return value.length ? <ul class="list">{value.map(children)}</ul> : <p class="empty">{empty}</p>;
}

/** A `details` whose content exists only while it is open. */
export function Fold({ title, detail, children }: Omit<ItemProps, "onOpen">): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span>{title}</span>
        {detail && <small>{detail}</small>}
      </summary>
      {open && <div class="stack">{children}</div>}
    </details>
  );
}

interface Task {
  running: boolean;
  /** Its error, or the words that it gave. */
  report: VNode | undefined;
  start(work: (signal: AbortSignal) => Promise<string | void>): Promise<void>;
  stop(): void;
}

/** One piece of work at a time, which stops and is forgotten when `inputs` change or the component goes. */
export function useTask(inputs: unknown[]): Task {
  const [{ controller, report }, setState] = useState<{ controller?: AbortController; report?: VNode }>({});
  useLayoutEffect(() => () => controller?.abort(), [controller]);
  useLayoutEffect(() => () => setState({}), inputs);
  async function start(work: Parameters<Task["start"]>[0]): Promise<void> {
    const controller = new AbortController();
    setState({ controller });
    const report = await work(controller.signal).then(
      (words) => words ? <p class="note good" role="status">{words}</p> : undefined,
      (error) => <p class="note error" role="alert">{messageOf(error)}</p>,
    );
    if (!controller.signal.aborted) setState({ report });
  }
  return { running: controller !== undefined, report, start, stop: () => setState({}) };
}

/** A modal dialog, which is open for as long as it is drawn. */
export function Dialog(
  { title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren },
): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    // Closing gives the focus back to where it was, and removal does not.
    return () => element.close();
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      {children}
    </dialog>
  );
}

export function size(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["bytes", "kB", "MB", "GB"][power]}`;
}

export function when(ms: number): string {
  const today = new Date(ms).toDateString() === new Date().toDateString();
  return new Date(ms).toLocaleString(undefined, today ? { timeStyle: "short" } : { dateStyle: "medium" });
}
