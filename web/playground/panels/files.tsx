import type { VNode } from "preact";
import { FileButton } from "../../ui/file_input.tsx";
import { useLoad } from "../../ui/hooks.ts";
import { Confirm, Item, List, size, when } from "../controls.tsx";
import { downloadFile, listFiles, uploadOf } from "../files.ts";
import { Icon } from "../icon.tsx";
import type { PanelProps } from "../playground.ts";

export function Files({ playground, runtime: { store } }: PanelProps): VNode {
  const files = useLoad(() => listFiles(store), [playground.revision]);
  const attach = (files: File[]) => playground.attach(files.map(uploadOf));
  return (
    <>
      <p class="about">What you added and what the agent wrote. They stay in this browser, for all its sessions.</p>
      <FileButton class="drop" multiple onFiles={attach}>Drop files, or choose some</FileButton>
      <div class="row">
        <FileButton class="quiet" folder onFiles={attach}>
          <Icon name="add" />Add a folder
        </FileButton>
      </div>
      <List of={files} empty="No files yet.">
        {({ key, path, bytes, modifiedMs }) => (
          <Item
            key={key}
            title={path}
            detail={`${size(bytes)} · ${when(modifiedMs)}`}
            onOpen={() => playground.showFile(path)}
          >
            <button
              type="button"
              class="quiet"
              aria-label={`Download ${path}`}
              onClick={() => playground.attempt(() => downloadFile(store, path))}
            >
              <Icon name="download" />
            </button>
            <Confirm
              label="Delete"
              of={path}
              onConfirm={() =>
                playground.attempt(() => store.remove(key).then(() => playground.attachments.putAway(path)))}
            />
          </Item>
        )}
      </List>
    </>
  );
}
