/** Replaces `Math.random` with sfc32, and returns the function that seeds it. Replay needs both never to change. */
export function seedableRandom(): (seed: number[]) => void {
  let a = 0;
  let b = 0;
  let c = 0;
  let counter = 0;
  Math.random = () => {
    const next = (a + b | 0) + counter | 0;
    counter = counter + 1 | 0;
    a = b ^ b >>> 9;
    b = c + (c << 3) | 0;
    c = (c << 21 | c >>> 11) + next | 0;
    return (next >>> 0) / 4294967296;
  };
  return (seed) => {
    // Destructuring would use the array iterator, which a snippet can replace.
    a = seed[0];
    b = seed[1];
    c = seed[2];
    counter = seed[3];
  };
}
