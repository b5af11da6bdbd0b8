/** A wall clock that gains this much on the monotonic one means that the machine slept. */
const SUSPENSION_MS = 1000;

/**
 * Returns a clock in whole milliseconds that never goes back, and counts time spent suspended, which
 * `performance.now` may not. A wall clock that is set forward only makes a deadline pass early, which is safe.
 */
export function startClock(monotonic = (): number => performance.now(), wall = (): number => Date.now()): () => number {
  let offset = 1 - monotonic();
  let skew = wall() - monotonic();
  return () => {
    const now = monotonic();
    const gained = wall() - now - skew;
    skew += gained;
    if (gained > SUSPENSION_MS) offset += gained;
    return Math.floor(now + offset);
  };
}
