import { decodeUtf8, encodeUtf8 } from "../encoding/bytes";

type Pair = [name: string, value: string];

/** How a URL keeps its searchParams in step with its query, out of a program's sight. */
export let link: { watch(params: URLSearchParams, changed: () => void): void; reset(params: URLSearchParams, search: string): void };

export class URLSearchParams {
  #pairs: Pair[];
  #changed?: () => void;

  static {
    link = {
      watch: (params, changed) => void (params.#changed = changed),
      reset: (params, search) => void (params.#pairs = parse(search)),
    };
  }

  constructor(init?: string | Iterable<Iterable<unknown>> | Record<string, unknown> | null) {
    if (typeof init !== "object" || init === null) this.#pairs = parse(text(init ?? ""));
    else this.#pairs = Array.from(Symbol.iterator in init ? init : Object.entries(init), pairOf);
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: unknown, value: unknown): void {
    if (arguments.length < 2) throw new TypeError("append takes a name and a value");
    this.#pairs.push([text(name), text(value)]);
    this.#changed?.();
  }

  delete(name: unknown, value?: unknown): void {
    const matches = matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#changed?.();
  }

  get(name: unknown): string | null {
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }

  has(name: unknown, value?: unknown): boolean {
    return this.#pairs.some(matcher(name, value));
  }

  set(name: unknown, value: unknown): void {
    if (arguments.length < 2) throw new TypeError("set takes a name and a value");
    const matches = matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.append(name, value);
    first[1] = text(value);
    this.#pairs = this.#pairs.filter((pair) => pair === first || !matches(pair));
    this.#changed?.();
  }

  sort(): void {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this.#changed?.();
  }

  forEach(visit: (value: string, name: string, params: this) => void, receiver?: unknown): void {
    for (const [name, value] of this) visit.call(receiver, value, name, this);
  }

  *entries(): Generator<Pair> {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  *keys(): Generator<string> {
    for (const [name] of this) yield name;
  }

  *values(): Generator<string> {
    for (const [, value] of this) yield value;
  }

  [Symbol.iterator](): Generator<Pair> {
    return this.entries();
  }

  toString(): string {
    return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join("&");
  }

  /** Node has none, and there the parameters vanish from JSON as {}. */
  toJSON(): string {
    return this.toString();
  }

  get [Symbol.toStringTag](): string {
    return "URLSearchParams";
  }

  [Symbol.for("nodejs.util.inspect.custom")](_depth: number, _options: object, inspect: (value: unknown) => string): string {
    const items = this.#pairs.map(([name, value]) => `${inspect(name)} => ${inspect(value)}`).join(", ");
    return `URLSearchParams {${items && ` ${items} `}}`;
  }
}

export function text(value: unknown): string {
  return `${value}`.toWellFormed();
}

function pairOf(entry: Iterable<unknown>): Pair {
  const parts = typeof entry === "object" ? [...entry] : [];
  if (parts.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
  return [text(parts[0]), text(parts[1])];
}

function matcher(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wantedName = text(name);
  const wantedValue = value === undefined ? undefined : text(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

function parse(search: string): Pair[] {
  const fields = search.replace(/^\?/, "").split("&");
  return fields.filter(Boolean).map((field) => {
    const equals = field.search(/=|$/);
    return [decode(field.slice(0, equals)), decode(field.slice(equals + 1))];
  });
}

function decode(field: string): string {
  const spaced = field.replaceAll("+", " ");
  if (!spaced.includes("%")) return spaced;
  return decodeUtf8(encodeUtf8(spaced).replace(/%[0-9a-fA-F]{2}/g, unescape));
}

function encode(field: string): string {
  return encodeURIComponent(field).replace(/[!'()~]/g, escape).replaceAll("%20", "+");
}
