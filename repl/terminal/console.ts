/** The user's terminal, for when the standard streams lead elsewhere. */
export type Console = Pick<Deno.FsFile, "read" | "setRaw" | "writeSync" | "isTerminal">;

/** Throws if the process has none. On Windows it is two files, and changing their modes needs both permissions. */
export function openConsole(): Console {
  const open = (path: string) => Deno.openSync(path, { read: true, write: true });
  if (Deno.build.os !== "windows") return open("/dev/tty");
  const keyboard = open("CONIN$");
  const screen = open("CONOUT$");
  return {
    read: (buffer) => keyboard.read(buffer),
    setRaw: (raw, options) => keyboard.setRaw(raw, options),
    writeSync: (bytes) => screen.writeSync(bytes),
    isTerminal: () => screen.isTerminal(),
  };
}
