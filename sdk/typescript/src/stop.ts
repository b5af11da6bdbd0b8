/**
 * The end of some work, with its cause. Unlike an AbortSignal it is cheap to make, and one that lives long holds
 * nothing of the children that have ended.
 */
export class Stop {
  cause: Error | undefined;
  readonly #listeners = new Set<(cause: Error) => void>();

  /** A Stop that ends with any of its parents, or after `timeoutMs`. End it when its work is done. */
  static within(timeoutMs: number, ...parents: readonly Stop[]): Stop {
    const child = new Stop();
    for (const parent of parents) child.on(parent.on((cause) => child.end(cause)));
    if (timeoutMs !== Infinity) {
      const timer = setTimeout(() => child.end(new Timeout(`no reply in ${timeoutMs} ms`)), timeoutMs);
      child.on(() => clearTimeout(timer));
    }
    return child;
  }

  static from(signal: AbortSignal | undefined): Stop {
    const stop = new Stop();
    const end = (): void => stop.end(asError(signal?.reason));
    if (signal?.aborted) end();
    signal?.addEventListener("abort", end);
    stop.on(() => signal?.removeEventListener("abort", end));
    return stop;
  }

  get ended(): boolean {
    return this.cause !== undefined;
  }

  /** Calls the listener at the end, or now if that is past. It returns a function that removes the listener. */
  on(listener: (cause: Error) => void): () => void {
    if (this.cause) listener(this.cause);
    else this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  end(cause: Error = DONE): void {
    if (this.cause) return;
    this.cause = cause;
    for (const listener of this.#listeners) listener(cause);
    this.#listeners.clear();
  }

  /** Ends this once the work has settled. */
  async during<T>(work: (stop: Stop) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } finally {
      this.end();
    }
  }

  wait(): Promise<Error> {
    return new Promise((resolve) => this.on(resolve));
  }
}

const DONE = new Error("the work is done");

export class Timeout extends Error {}

export async function sleep(ms: number, ...stops: readonly Stop[]): Promise<void> {
  await Stop.within(ms, ...stops).wait();
}

/** Stands for a thrown value that is no Error, which is its `cause`. */
export class Thrown extends Error {}

/** JavaScript can throw anything, even a value that has no text. */
export function asError(thrown: unknown): Error {
  if (thrown instanceof Error) return thrown;
  try {
    const message = (thrown as { message?: unknown } | null | undefined)?.message;
    const spelled = (): string => (String(thrown) === "[object Object]" ? JSON.stringify(thrown) : String(thrown));
    return new Thrown(typeof message === "string" ? message : spelled(), { cause: thrown });
  } catch {
    return new Thrown("a value that is no Error was thrown", { cause: thrown });
  }
}

/** Calls a user's callback, which may throw or reject. */
export function callBack(callback: () => unknown, failed: (error: Error) => void = () => {}): Promise<void> {
  return (async () => void (await callback()))().catch((thrown: unknown) => failed(asError(thrown)));
}
