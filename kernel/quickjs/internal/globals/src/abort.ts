interface AbortEvent {
  type: "abort";
  target: AbortSignal;
  currentTarget: AbortSignal;
}

type Listener = ((event: AbortEvent) => void) | { handleEvent(event: AbortEvent): void };

const internal = Symbol();

let abort: (signal: AbortSignal, reason: unknown) => void;

export class AbortSignal {
  #aborted = false;
  #reason: unknown;
  #listeners = new Set<Listener>();
  #onabort: Listener | null = null;
  #callOnabort = (event: AbortEvent): void => this.#notify(this.#onabort, event);

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.#aborted) return;
      signal.#aborted = true;
      signal.#reason = reason;
      const event: AbortEvent = { type: "abort", target: signal, currentTarget: signal };
      for (const listener of [...signal.#listeners]) {
        if (signal.#listeners.delete(listener)) signal.#notify(listener, event);
      }
    };
  }

  constructor(key: symbol) {
    if (key !== internal) throw new TypeError("Illegal constructor: use new AbortController().signal");
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(internal);
    abort(signal, reason);
    return signal;
  }

  static timeout(ms: number): AbortSignal {
    const signal = new AbortSignal(internal);
    setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), ms);
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal(internal);
    for (const source of sources) {
      if (source.aborted) abort(signal, source.reason);
      else source.addEventListener("abort", () => abort(signal, source.reason));
    }
    return signal;
  }

  get aborted(): boolean {
    return this.#aborted;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): Listener | null {
    return this.#onabort;
  }

  set onabort(listener: Listener | null) {
    this.#onabort = listener;
    this.#listeners.add(this.#callOnabort);
  }

  throwIfAborted(): void {
    if (this.#aborted) throw this.#reason;
  }

  addEventListener(type: string, listener: Listener, options?: { signal?: AbortSignal }): void {
    if (type !== "abort" || options?.signal?.aborted) return;
    this.#listeners.add(listener);
    options?.signal?.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    if (type === "abort") this.#listeners.delete(listener);
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return `AbortSignal { aborted: ${this.#aborted} }`;
  }

  /** A listener's failure spares the other listeners and becomes an unhandled rejection. */
  #notify(listener: Listener | null, event: AbortEvent): void {
    try {
      if (typeof listener === "function") listener.call(this, event);
      else listener?.handleEvent(event);
    } catch (error) {
      void Promise.reject(error);
    }
  }
}

export class AbortController {
  readonly signal = new AbortSignal(internal);

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}
