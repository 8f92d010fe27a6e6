/** What the page needs in order to run when it was opened from a disk, where it has no origin and can fetch nothing. */

/**
 * The largest files, such as the PDF reader, lie beside the page as scripts that hold their bytes, since a script is the
 * one thing that it can load. The build gives each this URL, followed by its name.
 */
export const SIDE_FILE_URL = "data:lambkin-side-file,";

/** Makes `fetch` answer those URLs. */
export function serveSideFiles(): void {
  const plainFetch = fetch;
  globalThis.fetch = async (input, init) => {
    const url = String(input);
    return await plainFetch(url.startsWith(SIDE_FILE_URL) ? await load(url.slice(SIDE_FILE_URL.length)) : input, init);
  };
}

/** Without an origin a page can start only classic workers. The build makes them so, and holds them as data URLs. */
export function startClassicWorkers(): void {
  const blobUrls = new Map<string, string>();
  globalThis.Worker = class extends Worker {
    constructor(url: string | URL) {
      const href = String(url);
      if (href.startsWith("data:") && !blobUrls.has(href)) {
        const bytes = Uint8Array.from(atob(href.split(",")[1]), (char) => char.charCodeAt(0));
        blobUrls.set(href, URL.createObjectURL(new Blob([bytes], { type: "text/javascript" })));
      }
      super(blobUrls.get(href) ?? href);
    }
  };
}

/** The script leaves a data URL on its own element. */
function load(name: string): Promise<string> {
  const script = Object.assign(document.createElement("script"), { src: `${name}.js` });
  return new Promise<string>((resolve, reject) => {
    script.onload = () => resolve(script.dataset.url!);
    script.onerror = () => reject(new Error(`${name}.js is missing from this page's folder.`));
    document.head.append(script);
  }).finally(() => script.remove());
}
