/** The files that are on show beside the message box, and that the next prompt will name. */

/** Ends a prompt, and names the files that were on show. */
const FILES_LINE = "\n\nFiles: ";
const PICTURE = /\.(png|jpe?g|gif|webp|bmp)$/i;

export class Attachments {
  paths: string[] = [];
  /** Those that were on show when a prompt or a call was asked for. */
  #handedOver: string[] = [];
  #lastSent: { text: string; paths: string[] } | undefined;

  constructor(private readonly changed: () => void) {}

  show(path: string): void {
    this.#set([...this.paths, path]);
  }

  putAway(...paths: string[]): void {
    this.#set(this.paths.filter((path) => !paths.includes(path)));
  }

  /** Notes the files on show, for work that has been asked for. They stay until it has `begun`. */
  handOver(): void {
    this.#handedOver = [...this.paths];
  }

  begun(): void {
    this.putAway(...this.#handedOver.splice(0));
  }

  /** Gives the prompt that names the files, and those of them that go with it as pictures. */
  promptWith(text: string): { prompt: string; attach: string[] } {
    const { paths } = this.#lastSent = { text, paths: this.paths };
    const names = paths.map((path) => JSON.stringify(path)).join(", ");
    return { prompt: names ? text + FILES_LINE + names : text, attach: paths.filter((path) => PICTURE.test(path)) };
  }

  /** Shows the files of a prompt that was not sent again, and gives its words as they were typed. */
  takeBack(prompt: string): string {
    if (!this.#lastSent || !prompt.includes(FILES_LINE)) return prompt;
    this.#set([...this.#lastSent.paths, ...this.paths]);
    return this.#lastSent.text;
  }

  #set(paths: string[]): void {
    this.paths = [...new Set(paths)];
    this.changed();
  }
}
