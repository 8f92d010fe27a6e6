import { LambkinError } from "../../memory/errors.ts";
import { listPending } from "../../memory/transcript/unfinished.ts";
import { type Command, misuse } from "./command.ts";
import { resumeSession } from "./resume.ts";

export const command: Command = {
  usage: [
    ["answer ID yes|no|TEXT", "answer a pending question, and go on with its work"],
    ["answer ID session|always", "allow its like for the rest of that work, or for good"],
  ],
  fits: ([id = "", ...rest]) => /^q0[0-9a-f]{6}$/.test(id) || rest.length === 1 && /^(yes|no)$/.test(rest[0]),
  async run(invocation) {
    const { words: [id, ...rest], platform: { store } } = invocation;
    if (!rest.length) throw misuse("answer takes a question's id and the answer, as in: answer q0a1b2c3 yes");
    const question = (await listPending(store)).find((pending) => pending.id === id);
    if (!question) {
      throw new LambkinError("not_found", `No question ${id} is waiting. \`lambkin pending\` lists those that are.`);
    }
    return await resumeSession(question.session, { answer: { id, text: rest.join(" ") } }, invocation);
  },
};
