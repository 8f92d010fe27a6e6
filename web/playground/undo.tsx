import type { VNode } from "preact";
import type { Changes } from "../../core/undo/report.ts";
import { count } from "../../memory/text.ts";
import { Diff } from "../ui/code.tsx";
import type { PanelProps } from "./playground.ts";

const LISTED = 50;

/** Shows what the last step did, and takes it back if the user agrees. */
export async function undoLast({ playground, runtime }: PanelProps): Promise<string | undefined> {
  const { lastId } = runtime.session;
  const changes = await runtime.history.diff(1);
  const isBlocked = changes.files.some(({ conflict }) => conflict);
  const content = <ChangesView changes={changes} isBlocked={isBlocked} />;
  const action = isBlocked ? "Undo, and leave the files" : "Undo it";
  if (!await playground.confirm({ title: "Undo the last step?", content, action })) return;
  if (runtime.session.lastId !== lastId) return "Nothing was undone, since the conversation has gone on.";
  const restored = isBlocked ? await runtime.history.rewind(1) : await runtime.history.undo(1);
  return restored?.files.length ? `Undone, with ${count(restored.files.length, "file")} put back.` : "Undone.";
}

function ChangesView({ changes: { files, stays }, isBlocked }: { changes: Changes; isBlocked: boolean }): VNode {
  return (
    <>
      <p class="about">
        It is taken out of the conversation, with what it defined. Skills stay. {!files.length && "It changed no file."}
        {files.length > 0 && !isBlocked && "These changes to files are taken back:"}
      </p>
      {isBlocked && <p class="note warning">No file can be put back, since one has been changed again.</p>}
      {files.slice(0, LISTED).map(({ path, change, from, conflict, diff }) => (
        <div key={path} class="stack change">
          <p>
            <strong dir="auto">{path}</strong> <span class="tag">{from ? `moved from ${from}` : change}</span>{" "}
            {conflict && <span class="tag error">changed again since</span>}
          </p>
          {diff && <Diff text={diff} />}
        </div>
      ))}
      {files.length > LISTED && <small>and {files.length - LISTED} more</small>}
      {stays.length > 0 && (
        <p class="note warning">
          This cannot be taken back:{"\n"}
          {stays.slice(0, LISTED).join("\n")}
          {stays.length > LISTED && `\nand ${stays.length - LISTED} more`}
        </p>
      )}
    </>
  );
}
