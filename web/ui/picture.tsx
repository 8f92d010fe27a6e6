import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { toBytes } from "../../memory/store.ts";
import { useLoad } from "./hooks.ts";

/** It is drawn on a canvas, for which a page's Content-Security-Policy need allow nothing. */
export function Picture({ name, bytes }: { name: string; bytes: Uint8Array }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const { error } = useLoad(async () => {
    const bitmap = await createImageBitmap(new Blob([toBytes(bytes)]));
    const { width, height } = bitmap;
    Object.assign(canvas.current!, { width, height }).getContext("bitmaprenderer")!.transferFromImageBitmap(bitmap);
  }, [bytes]);
  if (error) return <p class="note error" part="error">{name}: {error}</p>;
  return <canvas class="picture" part="picture" ref={canvas} role="img" aria-label={name} />;
}
