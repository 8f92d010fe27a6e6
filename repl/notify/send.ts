/** Sends one notice to one target, as text that can be neither markup, a mention nor part of a command. */
import type { Secrets } from "../../core/grants/secrets.ts";
import { type Store, toBytes } from "../../memory/store.ts";
import { clip, paragraphs } from "../../memory/text.ts";
import type { Pending } from "../../memory/transcript/unfinished.ts";
import { openState, TOKEN } from "../chat/state.ts";
import { killGroup, spawnProgram } from "../host/child.ts";
import { safe } from "../terminal/text.ts";
import { COMMAND, type Target } from "./targets.ts";

export interface Notice {
  kind: "news" | "failure" | "question";
  title: string;
  text: string;
  question?: Pending;
}

const TIMEOUT_MS = 30_000;
/** Each is below its service's limit, by enough for the words that `clip` adds. */
const NTFY_BYTES = 4000;
const SLACK_CHARS = 3900;
const DISCORD_CHARS = 1900;

const WEBHOOKS = {
  /** A longer body would become an attachment. A UTF-16 unit takes up to three bytes. */
  ntfy: (text: string) => ({
    type: "text/plain; charset=utf-8",
    body: toBytes(text).length <= NTFY_BYTES ? text : clip(text, Math.floor(NTFY_BYTES / 3)),
  }),
  slack: (text: string) =>
    json({
      text: clip(text, SLACK_CHARS).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
      mrkdwn: false,
      unfurl_links: false,
      unfurl_media: false,
    }),
  /** Discord has no plain text, so it gets a code block, which a zero-width space keeps backticks from ending. */
  discord: (text: string) =>
    json({
      content: "```\n" + clip(text.replaceAll("`", "`\u200b"), DISCORD_CHARS) + "\n```",
      allowed_mentions: { parse: [] },
    }),
};

function json(value: object): { type: string; body: string } {
  return { type: "application/json", body: JSON.stringify(value) };
}

/** If it fails, it throws a sentence that does not hold the address. */
export async function send(notice: Notice, target: Target, store: Store, secrets: Secrets): Promise<void> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  if (target.kind === "telegram") return await sendToChat(notice, store, secrets, signal);
  const address = secrets.privateValue(target.secret ?? "");
  if (!address) throw new Error("Its address is no longer in secrets.json.");
  const text = safe(plainMessage(notice)).toWellFormed();
  if (target.kind === "command") {
    const options = { cwd: target.cwd, env: { LAMBKIN_NOTICE: notice.kind } };
    return await runCommand(address.slice(COMMAND.length), options, text, signal);
  }
  const { type, body } = WEBHOOKS[target.kind](text);
  // A redirect would turn the POST into a GET, which succeeds and tells nobody.
  const request = { method: "POST", headers: { "content-type": type }, body, redirect: "manual", signal } as const;
  const response = await fetch(address, request).catch(() => Promise.reject(new Error("It cannot be reached.")));
  await response.body?.cancel();
  if (!response.ok) throw new Error(`It answered HTTP ${response.status}.`);
}

function plainMessage({ title, text, question }: Notice): string {
  if (!question) return `${title}\n${text}`;
  const { id, access, summary, preview, choices } = question;
  const forms = access ? "yes|no" : choices?.join("|") ?? "TEXT";
  return `${title}\n${paragraphs(access ? `Allow ${summary}?` : summary, preview, `lambkin answer ${id} ${forms}`)}`;
}

/** The command is the user's own, and the text reaches it on standard input alone. */
async function runCommand(
  command: string,
  options: Deno.CommandOptions,
  text: string,
  signal: AbortSignal,
): Promise<void> {
  const isWindows = Deno.build.os === "windows";
  const [shell, ...args] = isWindows ? ["cmd.exe", "/d", "/c", command] : ["/bin/sh", "-c", command];
  const child = spawnProgram(shell, { ...options, args, windowsRawArguments: true }, toBytes(text + "\n"));
  const kill = () => killGroup(child);
  signal.addEventListener("abort", kill);
  const { code } = await child.output().finally(() => signal.removeEventListener("abort", kill));
  if (code) throw new Error(signal.aborted ? `It took over ${TIMEOUT_MS / 1000} seconds.` : `It exited with ${code}.`);
}

/** The bot need not be running. A press of a button waits at Telegram until it is. */
async function sendToChat(notice: Notice, store: Store, secrets: Secrets, signal: AbortSignal): Promise<void> {
  const { owner, apiUrl } = await openState(store).read();
  const token = secrets.privateValue(TOKEN);
  if (!owner || !token) throw new Error("No chat is paired. Run `lambkin telegram`.");
  const { Telegram } = await import("../chat/telegram.ts");
  const { fit, plain, questionMessage } = await import("../chat/messages.ts");
  const chat = new Telegram(token, apiUrl);
  const message = notice.question ? questionMessage(notice.question, notice.title) : plain(plainMessage(notice));
  for (const piece of fit(message, chat.limits)) await chat.send(owner, piece, signal);
}
