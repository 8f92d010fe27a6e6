import { render } from "preact";
import { App } from "./app.tsx";
import { Playground } from "./playground.ts";
import { applyTheme } from "./theme.tsx";

applyTheme();
const playground = new Playground();
render(<App playground={playground} />, document.body.appendChild(document.createElement("div")));
// Filling the offline cache must not compete with opening.
playground.start().then(() => navigator.serviceWorker?.register("service_worker.js").catch(() => {}));
