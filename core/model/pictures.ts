/** Pictures in messages, and what takes their place for a model that cannot see. */
import { fingerprint } from "../../memory/hash.ts";
import { paragraphs } from "../../memory/text.ts";
import type { Picture } from "../../memory/transcript/events.ts";
import type { Message } from "./model.ts";

const NOT_SHOWN = "(A picture was left out here, because you cannot see pictures. Do not guess what it shows: " +
  "get the facts as text, or tell the user that this needs a model that can see.)";

export function picturesIn(message: Message): Picture[] {
  return "pictures" in message && message.pictures || [];
}

/** Tells pictures apart by their size and the compressed data at their middle, without reading them whole. */
export function pictureKey({ bytes }: Picture): string {
  const middle = bytes.length >> 1;
  return `${bytes.length}:${fingerprint(bytes.subarray(middle, middle + 1024).toBase64())}`;
}

/** Takes out the pictures that `isHidden` picks, and tells the model of each gap. */
export function hidePictures(messages: Message[], isHidden: (picture: Picture) => boolean): Message[] {
  return messages.map((message) => {
    const pictures = picturesIn(message).filter((picture) => !isHidden(picture));
    if (pictures.length === picturesIn(message).length) return message;
    return { ...message, text: paragraphs(message.text, NOT_SHOWN), pictures };
  });
}
