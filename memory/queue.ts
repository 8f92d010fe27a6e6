export type Queue = <T>(work: () => Promise<T> | T) => Promise<T>;

/** Runs work in the order it is handed in, at most `width` at a time. */
export function createQueue(width = 1): Queue {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running < width) running++;
    else await new Promise<void>((start) => waiting.push(start));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
}
