/** How a front end had set up a session's last step. It lies beside the transcript, which itself grants nothing. */
import { type Json, parseJson } from "../json.ts";
import { readText, type Store } from "../store.ts";
import { sessionFolder } from "./format.ts";

const keyOf = (session: string) => `${sessionFolder(session)}/launch.json`;

export async function readLaunch(store: Store, session: string): Promise<unknown> {
  return parseJson(await readText(store, keyOf(session)) ?? "");
}

export async function writeLaunch(store: Store, session: string, launch: Json | undefined): Promise<void> {
  const text = JSON.stringify(launch);
  if (text === await readText(store, keyOf(session))) return;
  await (text === undefined ? store.remove(keyOf(session)) : store.write(keyOf(session), text));
}
