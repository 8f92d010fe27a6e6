/**
 * tests/run.ts loads this before a test file. An isolate's process that is idle when its sandbox ends is then booted
 * again for the next one, with a new engine and a new heap, which saves most of the cost of a start.
 */
import { subprocesses } from "../../repl/host/isolate.ts";

const { spawn } = subprocesses;
const idle = [];

subprocesses.spawn = () => {
  const real = idle.pop() ?? spawn();
  let isFit = false;
  let isReleased = false;
  return {
    get ended() {
      return isReleased || real.ended;
    },
    async request(request) {
      if (isReleased) throw new Error("it was ended");
      isFit = false;
      const response = await real.request(request);
      isFit = !response.fatal;
      return response;
    },
    kill() {
      if (isFit && !isReleased && !real.ended) idle.push(real);
      else if (!isReleased) return real.kill();
      isReleased = true;
      return Promise.resolve();
    },
  };
};
