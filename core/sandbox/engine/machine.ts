/** One QuickJS instance, and all that depends on the layout of the pinned build: its import names and addresses. */
import variant from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from "quickjs-emscripten-core";
import type { QuickJSSyncVariant } from "quickjs-emscripten-core";

const PAGE_BYTES = 65536;
const LONG_CHARS = 4096;
/** Memory beyond the heap's limit. No eval may end with it in use, so there is always room for one that frees some. */
export const RESERVE_BYTES = 4 * 2 ** 20;
/** A chunk of dlmalloc has its size, with this flag, in its second word. A free one keeps its links in its first bytes. */
const IN_USE = 2;
const LINK_BYTES = 32;
/** An image leaves out free chunks of at least this size. */
const HOLE_BYTES = 1024;
/** Static data ends below the first address and the heap starts above the second. Between lies the idle C stack. */
const STATIC_END = 131_072;
const HEAP_START = 5_300_000;
/** Where `sbrk` keeps the end of the used heap, as an index of 32-bit words. */
const BREAK_WORD = 86864 / 4;
/** The collector's threshold, in words from the start of the runtime, and its value at boot. */
const THRESHOLD_WORD = 27;
const THRESHOLD_AT_BOOT = 262_144;

/** What the instance asks of the outside. A throw unwinds through the WASM frames, where no guest can catch it. */
export interface Outside {
  now(): number;
  offsetSeconds(epochSeconds: number): number;
  /** Called every few thousand instructions. */
  poll(): void;
  outOfMemory(): never;
}

export interface Machine {
  context: QuickJSContext;
  /** The end of the memory that has ever been in use. */
  topBytes(): number;
  /** That, less what is free now. It walks the whole heap. */
  usedBytes(): number;
  /** Whether the heap is large enough for its exact use to matter. */
  isLarge(): boolean;
  /** Collects cycles if the heap has grown, or is large. QuickJS counts allocations, not bytes, and would wait too long. */
  tidy(): void;
  /** Copies the used memory of an idle instance: a count of spans, the start and end of each, then their bytes. */
  image(): Uint8Array<ArrayBuffer>;
  /** Overwrites the memory with the image of an instance that was set up by the same calls, if it fits. */
  restore(image: Uint8Array): boolean;
}

export async function createMachine(
  wasm: Uint8Array<ArrayBuffer>,
  outside: Outside,
  { heapBytes, stackBytes }: { heapBytes: number; stackBytes: number },
): Promise<Machine> {
  // Memory that grows leaves the bindings with stale views, so it starts at full size. Untouched pages cost nothing.
  const pages = Math.ceil((heapBytes + RESERVE_BYTES) / PAGE_BYTES);
  const wasmMemory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  const bytes = new Uint8Array(wasmMemory.buffer);
  const words = new Int32Array(wasmMemory.buffer);
  const topBytes = () => words[BREAK_WORD];
  let threshold = 0;
  let collectedAt = 0;

  function collectSoon(): void {
    words[threshold] = 0;
    collectedAt = topBytes();
  }

  const imports = {
    p: outside.now,
    k: outside.outOfMemory,
    // localtime: QuickJS reads only `tm_gmtoff`.
    m: (seconds: bigint, tm: number) => void (words[(tm + 36) / 4] = outside.offsetSeconds(Number(seconds))),
    i(): number {
      outside.poll();
      if (topBytes() - collectedAt > Math.min(collectedAt, heapBytes - collectedAt) / 2) collectSoon();
      return 0;
    },
  };
  const compiled = await WebAssembly.compile(wasm);
  const module = await newQuickJSWASMModuleFromVariant(newVariant(variant as unknown as QuickJSSyncVariant, {
    wasmMemory,
    emscriptenModule: {
      instantiateWasm(given, done) {
        const instance = new WebAssembly.Instance(compiled, { a: { ...given.a, ...imports } });
        done(instance);
        return instance.exports;
      },
    },
  }));
  encodeNatively((module as unknown as { module: Strings }).module, bytes);
  const firstChunk = (module as unknown as { module: { _malloc(bytes: number): number } }).module._malloc(8) - 8;
  const runtime = module.newRuntime({ maxStackSizeBytes: stackBytes, interruptHandler: () => false });
  threshold = (runtime as unknown as { rt: { value: number } }).rt.value / 4 + THRESHOLD_WORD;
  if (words[threshold] !== THRESHOLD_AT_BOOT || topBytes() < HEAP_START) throw new Error("unknown QuickJS build");
  const context = runtime.newContext();
  collectedAt = topBytes();

  const isLarge = () => topBytes() - HEAP_START > heapBytes / 16;

  function forEachFree(visit: (start: number, size: number) => void): void {
    for (let at = firstChunk, size, top = topBytes(); at + LINK_BYTES < top; at += size) {
      const head = words[(at >> 2) + 1];
      size = head & ~7;
      if (size <= 0 || at + size >= top) return;
      if (!(head & IN_USE)) visit(at, size);
    }
  }

  function collect(): void {
    collectSoon();
    context.newObject().dispose();
  }

  return {
    context,
    topBytes,
    isLarge,
    usedBytes() {
      let used = topBytes();
      forEachFree((_, size) => used -= size);
      return used;
    },
    tidy() {
      if (topBytes() !== collectedAt || isLarge()) collect();
    },
    image() {
      const spans = [0, STATIC_END, HEAP_START];
      forEachFree((start, size) => size >= HOLE_BYTES && spans.push(start + LINK_BYTES, start + size));
      spans.push(topBytes());
      let at = 4 + 4 * spans.length;
      const image = new Uint8Array(spans.reduce((sum, bound, index) => sum + (index % 2 ? bound : -bound), at));
      new Uint32Array(image.buffer, 0, 1 + spans.length).set([spans.length / 2, ...spans]);
      for (let i = 0; i < spans.length; at += spans[i + 1] - spans[i], i += 2) {
        image.set(bytes.subarray(spans[i], spans[i + 1]), at);
      }
      return image;
    },
    restore(image) {
      const view = new DataView(image.buffer, image.byteOffset);
      const word = (index: number) => view.getUint32(4 * index, true);
      const bounds = 2 * word(0);
      if (word(bounds) > bytes.length) return false;
      for (let i = 1, at = 4 + 4 * bounds; i < bounds; i += 2) {
        bytes.set(image.subarray(at, at += word(i + 1) - word(i)), word(i));
      }
      collectedAt = topBytes();
      return true;
    },
  };
}

/** How the bindings copy text into the heap: they ask for its length, allocate, and then have it written. */
interface Strings {
  lengthBytesUTF8(text: string): number;
  stringToUTF8(text: string, at: number, room: number): unknown;
}

/** Their own loops over each character take a tenth of the time that a large result needs to reach the guest. */
function encodeNatively(strings: Strings, heap: Uint8Array): void {
  const { lengthBytesUTF8, stringToUTF8 } = strings;
  const encoder = new TextEncoder();
  const scratch = new Uint8Array(PAGE_BYTES);
  strings.lengthBytesUTF8 = (text) => {
    if (text.length < LONG_CHARS) return lengthBytesUTF8(text);
    let length = 0;
    for (let at = 0; at < text.length;) {
      // The slice is too long for the scratch space, so encoding stops before its end could part a surrogate pair.
      const { read, written } = encoder.encodeInto(text.slice(at, at + PAGE_BYTES + 2), scratch);
      at += read;
      length += written;
    }
    return length;
  };
  strings.stringToUTF8 = (text, at, room) => {
    if (text.length < LONG_CHARS) return stringToUTF8(text, at, room);
    heap[at + encoder.encodeInto(text, heap.subarray(at, at + room - 1)).written] = 0;
  };
}
