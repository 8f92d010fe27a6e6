/** One QuickJS instance, and all that depends on the layout of the pinned build: its import names and addresses. */
import variant from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from "quickjs-emscripten-core";
import type { QuickJSSyncVariant } from "quickjs-emscripten-core";

const PAGE_BYTES = 65536, LONG_CHARS = 4096;
/** Static data ends below the first address and the heap starts above the second. Between lies the idle C stack. */
const STATIC_END = 131_072, HEAP_START = 5_300_000;
/** Where `sbrk` keeps the end of the used heap, as an index of 32-bit words. */
const BREAK_WORD = 86864 / 4;
/** The collector's threshold, in words from the start of the runtime, and its value at boot. */
const THRESHOLD_WORD = 27, THRESHOLD_AT_BOOT = 262_144;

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
  usedBytes(): number;
  /** Collects cycles if the heap has grown, or is large. QuickJS counts allocations, not bytes, and would wait too long. */
  tidy(): void;
  /** Copies the memory of an idle instance. */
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
  const pages = Math.ceil(heapBytes / PAGE_BYTES);
  const wasmMemory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  const bytes = new Uint8Array(wasmMemory.buffer), words = new Int32Array(wasmMemory.buffer);
  const usedBytes = () => words[BREAK_WORD];
  let threshold = 0, collectedAt = 0;

  function collectSoon(): void {
    words[threshold] = 0;
    collectedAt = usedBytes();
  }

  const imports = {
    p: outside.now,
    k: outside.outOfMemory,
    // localtime: QuickJS reads only `tm_gmtoff`.
    m: (seconds: bigint, tm: number) => void (words[(tm + 36) / 4] = outside.offsetSeconds(Number(seconds))),
    i(): number {
      outside.poll();
      if (usedBytes() - collectedAt > Math.min(collectedAt, heapBytes - collectedAt) / 2) collectSoon();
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
  const runtime = module.newRuntime({ maxStackSizeBytes: stackBytes, interruptHandler: () => false });
  threshold = (runtime as unknown as { rt: { value: number } }).rt.value / 4 + THRESHOLD_WORD;
  if (words[threshold] !== THRESHOLD_AT_BOOT || usedBytes() < HEAP_START) throw new Error("unknown QuickJS build");
  const context = runtime.newContext();
  collectedAt = usedBytes();

  return {
    context,
    usedBytes,
    tidy() {
      if (usedBytes() === collectedAt && usedBytes() - HEAP_START < heapBytes / 16) return;
      collectSoon();
      context.newObject().dispose();
    },
    image() {
      const image = new Uint8Array(STATIC_END + usedBytes() - HEAP_START);
      image.set(bytes.subarray(0, STATIC_END));
      image.set(bytes.subarray(HEAP_START, usedBytes()), STATIC_END);
      return image;
    },
    restore(image) {
      if (image.length - STATIC_END + HEAP_START > bytes.length) return false;
      bytes.set(image.subarray(0, STATIC_END));
      bytes.set(image.subarray(STATIC_END), HEAP_START);
      collectedAt = usedBytes();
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
  const { lengthBytesUTF8, stringToUTF8 } = strings, encoder = new TextEncoder();
  strings.lengthBytesUTF8 = (text) => text.length < LONG_CHARS ? lengthBytesUTF8(text) : encoder.encode(text).length;
  strings.stringToUTF8 = (text, at, room) => {
    if (text.length < LONG_CHARS) return stringToUTF8(text, at, room);
    heap[at + encoder.encodeInto(text, heap.subarray(at, at + room - 1)).written] = 0;
  };
}
