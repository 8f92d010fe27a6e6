/** What Lambkin needs of a chat app. Another app is one file that implements `Chat`. */

/** A call that may succeed later throws `unreachable`. Any other failure is final. */
export interface Chat {
  readonly limits: { messageChars: number; downloadBytes: number; uploadBytes: number };
  /**
   * Waits for what people have sent in private, and may give nothing. A batch counts as received only at the next
   * call, so after a kill it comes again.
   */
  receive(signal: AbortSignal): Promise<Incoming[]>;
  download(file: RemoteFile, signal: AbortSignal): Promise<Uint8Array>;
  /** The message is within `limits`. Nothing in it may be read as markup, a mention or a command. */
  send(to: string, message: Message, signal: AbortSignal): Promise<void>;
  /** These three are courtesies, and never fail. */
  showTyping(to: string, signal: AbortSignal): Promise<void>;
  removeButtons(press: Incoming, signal: AbortSignal): Promise<void>;
  offerCommands(to: string, commands: { name: string; about: string }[], signal: AbortSignal): Promise<void>;
}

export interface Incoming {
  /** The same each time that it is received. */
  id: string;
  sender: string;
  text: string;
  files: RemoteFile[];
  /** Files that were sent together come one by one, with the same album. */
  album?: string;
  /** The `data` of the button that was pressed, and what the app needs to find that press again. */
  press?: { data: string; id: string; message?: number };
  /** The `data` of the first button of the message that this one replies to. */
  replyTo?: string;
}

export interface RemoteFile {
  id: string;
  name: string;
  bytes?: number;
}

export interface Part {
  text: string;
  /** `code` is set in a fixed width. `own` is Lambkin's own text, in which commands may be tapped. */
  style?: "code" | "own";
}

export interface Button {
  label: string;
  /** At most 64 bytes. */
  data: string;
}

export interface TextMessage {
  parts: Part[];
  buttons?: Button[];
}

export interface FileMessage {
  name: string;
  bytes: Uint8Array;
  picture?: boolean;
}

export type Message = TextMessage | FileMessage;

export const PART_BREAK = "\n\n";
