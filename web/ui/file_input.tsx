import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";

interface Props {
  onFiles(files: File[]): unknown;
  multiple?: boolean;
  /** Picks a folder, and gives the files in it. */
  folder?: boolean;
  accept?: string;
  class?: string;
  children: ComponentChildren;
}

/** A button that opens the browser's file picker. */
export function FileButton({ onFiles, multiple, folder, accept, ...button }: Props): VNode {
  const input = useRef<HTMLInputElement>(null);
  function picked(): void {
    const files = [...input.current!.files!];
    // Clearing the input lets the same file be picked again.
    input.current!.value = "";
    if (files.length) onFiles(files);
  }
  return (
    <>
      <button type="button" part="button" onClick={() => input.current!.click()} {...button} />
      <input
        type="file"
        hidden
        ref={input}
        multiple={multiple}
        accept={accept}
        {...folder && { webkitdirectory: true }}
        onChange={picked}
      />
    </>
  );
}

type DropProps = Record<"onDragOver" | "onDragLeave" | "onDrop", (event: DragEvent) => void> & { "data-over"?: "" };

/** The props of an element that takes dropped files. The innermost one gets them. */
export function useDrop(onFiles: (files: File[], transfer: DataTransfer) => unknown): DropProps {
  const [over, setOver] = useState(false);
  function claim(event: DragEvent): boolean {
    if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return false;
    event.preventDefault();
    return true;
  }
  return {
    "data-over": over ? "" : undefined,
    onDragOver: (event) => setOver(claim(event)),
    onDragLeave: () => setOver(false),
    onDrop(event) {
      setOver(false);
      if (claim(event)) onFiles([...event.dataTransfer!.files], event.dataTransfer!);
    },
  };
}
