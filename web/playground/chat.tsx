import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { looksLikeKey } from "../../core/grants/key_shapes.ts";
import { startsStep } from "../../memory/transcript/steps.ts";
import { Composer } from "../ui/composer.tsx";
import { Conversation } from "../ui/conversation.tsx";
import { FileButton } from "../ui/file_input.tsx";
import { CutReply } from "./cut_reply.tsx";
import { FailedCall } from "./failed_call.tsx";
import { FileCard } from "./file_card/file_card.tsx";
import { uploadOf } from "./files.ts";
import { Icon } from "./icon.tsx";
import { KeepDialog } from "./keep.tsx";
import { labelOf } from "./models/choice.ts";
import type { PanelProps } from "./playground.ts";
import { refuseRequest } from "./refuse_request.ts";
import { Review } from "./request.tsx";
import { RunAgain } from "./run_skill.tsx";
import { StepActions } from "./step_actions.tsx";
import { InDoubt } from "./unfinished.tsx";
import { Examples, Welcome } from "./welcome.tsx";

const KEY_WARNING = "That looks like a key, and the model would see it. Add it as a secret under Privacy instead, " +
  "or send again to go ahead.";

export function Chat({ playground, runtime }: PanelProps): VNode {
  const { attachments, outbox, model: { settings: { choice } }, storage } = playground;
  const [held] = outbox.held;
  useEffect(() => {
    // On a touch screen, the keyboard would cover half of the page.
    const free = document.activeElement === document.body && matchMedia("(pointer: fine)").matches;
    if (free) document.querySelector<HTMLElement>(".composer textarea")?.focus();
  }, []);
  return (
    <>
      <Conversation
        runtime={runtime}
        user={playground.user}
        reasons
        empty={!attachments.paths.length && <Welcome playground={playground} />}
        actions={(events) => <StepActions playground={playground} runtime={runtime} events={events} />}
      >
        {held && <Review key={held} held={held} onRefuse={() => playground.attempt(() => refuseRequest(playground))} />}
        <CutReply playground={playground} runtime={runtime} />
        <InDoubt playground={playground} runtime={runtime} />
        <FailedCall playground={playground} runtime={runtime} />
        {attachments.paths.map((path) => <FileCard key={path} playground={playground} runtime={runtime} path={path} />)}
        <RunAgain playground={playground} runtime={runtime} />
        {attachments.paths.length > 0 && !choice && !runtime.session.path.some(startsStep) && (
          <Examples playground={playground} />
        )}
      </Conversation>
      <Composer
        runtime={runtime}
        placeholder={attachments.paths.length
          ? `Ask about ${attachments.paths.join(", ")}`
          : "Ask anything, or drop a file"}
        user={playground.user}
        draft={playground.unsent.message(runtime.session.name)}
        returned={playground.returned}
        caution={(text) => looksLikeKey(runtime.secrets.scrub(text)) && KEY_WARNING}
        onSend={(text) => playground.send(text)}
      >
        <FileButton class="quiet" multiple onFiles={(files) => playground.attach(files.map(uploadOf))}>
          <Icon name="add" />File
        </FileButton>
        <button type="button" class="quiet model" title="Model" onClick={() => playground.chooseModel()}>
          <Icon name="model" />
          <span>{labelOf(choice)}</span>
        </button>
      </Composer>
      {playground.keeping && (
        <KeepDialog
          playground={playground}
          runtime={runtime}
          onClose={() => playground.set({ keeping: false })}
        />
      )}
      <small class="storage" role="status">{storage.warning}</small>
    </>
  );
}
