export interface Remembered {
  read(): string;
  write(text: string): void;
}

/** One small string in the browser's storage, for this tab or for all. Where that is refused, it is just not kept. */
export function remembered(area: "localStorage" | "sessionStorage", name: string): Remembered {
  const key = `lambkin.${name}`;
  return {
    read() {
      try {
        return globalThis[area].getItem(key) ?? "";
      } catch {
        return "";
      }
    },
    write(text) {
      try {
        if (text) globalThis[area].setItem(key, text);
        else globalThis[area].removeItem(key);
      } catch {
        // Where something of worth is at stake, the caller says that storage is refused.
      }
    },
  };
}
