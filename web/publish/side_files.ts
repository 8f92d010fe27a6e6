/**
 * The page's largest files, such as the PDF reader, lie beside it as scripts that hold their bytes. A script is the one
 * thing that a page can load when it was opened from a disk, and its policy allows no other request.
 */

/** The build gives such a file this URL, followed by its name. */
export const SIDE_FILE_URL = "data:lambkin-side-file,";

/** Makes `fetch` answer those URLs. */
export function serveSideFiles(): void {
  const plainFetch = fetch;
  globalThis.fetch = async (input, init) => {
    const url = String(input);
    return await plainFetch(url.startsWith(SIDE_FILE_URL) ? await load(url.slice(SIDE_FILE_URL.length)) : input, init);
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
