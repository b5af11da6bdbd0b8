import { link, text, URLSearchParams } from "./url/params";

export { URLSearchParams };

const settable = ["protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash"] as const;

type Parts = Record<"href" | "origin" | (typeof settable)[number], string>;

/** Returns null for text that is not a URL. */
function parse(input: unknown, base?: unknown): Parts | null {
  return JSON.parse(host("url", JSON.stringify({ input: text(input), base: base === undefined ? undefined : text(base) })));
}

function mustParse(input: unknown, base?: unknown): Parts {
  const parts = parse(input, base);
  if (parts) return parts;
  throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: text(input) }, base === undefined ? {} : { base: text(base) });
}

export class URL {
  #parts: Parts;
  #params?: URLSearchParams;
  /** Set while searchParams has changes that the parts lack, so that many appends cost one parse. */
  #stale = false;

  static {
    for (const part of settable) {
      Object.defineProperty(this.prototype, part, {
        configurable: true,
        get(this: URL): string {
          return this.#current()[part];
        },
        set(this: URL, value: unknown): void {
          this.#current();
          this.#set(part, text(value));
          if (part === "search") this.#resetParams();
        },
      });
    }
  }

  constructor(input: unknown, base?: unknown) {
    this.#parts = mustParse(input, base);
  }

  static canParse(input: unknown, base?: unknown): boolean {
    return parse(input, base) !== null;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  get href(): string {
    return this.#current().href;
  }

  set href(value: unknown) {
    this.#parts = mustParse(value);
    this.#stale = false;
    this.#resetParams();
  }

  get origin(): string {
    return this.#parts.origin;
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) {
      this.#params = new URLSearchParams(this.#parts.search);
      link.watch(this.#params, () => (this.#stale = true));
    }
    return this.#params;
  }

  toString(): string {
    return this.href;
  }

  toJSON(): string {
    return this.href;
  }

  get [Symbol.toStringTag](): string {
    return "URL";
  }

  [Symbol.for("nodejs.util.inspect.custom")](_depth: number, _options: object, inspect: (value: unknown) => string): string {
    return `URL { href: ${inspect(this.href)} }`;
  }

  #current(): Parts {
    if (this.#stale) this.#set("search", `${this.#params}`);
    this.#stale = false;
    return this.#parts;
  }

  #set(part: string, value: string): void {
    this.#parts = JSON.parse(host("url", JSON.stringify({ input: this.#parts.href, part, value }))) ?? this.#parts;
  }

  #resetParams(): void {
    if (this.#params) link.reset(this.#params, this.#parts.search);
  }
}
