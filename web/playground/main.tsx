import { render } from "preact";
import { App } from "./app.tsx";
import { Playground } from "./playground.ts";
import { applyTheme } from "./theme.tsx";
import { resumeAfterReload } from "./unfinished.tsx";

applyTheme();
const playground = new Playground();
render(<App playground={playground} />, document.body.appendChild(document.createElement("div")));
playground.start().then(() => {
  resumeAfterReload(playground);
  // Filling the offline cache must not compete with opening.
  navigator.serviceWorker?.register("service_worker.js").catch(() => {});
});
