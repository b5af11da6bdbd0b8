// What the locale services share: the one locale, and the reading of options.

export type Options = Record<string, unknown>;

export interface Part {
  type: string;
  value: string;
  unit?: string;
}

export const widths = ["long", "short", "narrow"] as const;

export function localeList(locales: unknown): string[] {
  if (locales === undefined) return [];
  // Node ignores options in this position, and so hides the mistake.
  if (typeof locales !== "string" && !Array.isArray(locales)) throw new TypeError('The locale comes before the options: pass ("en-US", options)');
  return [locales].flat().map(String);
}

function isSupported(tag: string): boolean {
  return /^(en|en-us|default)$/i.test(tag);
}

/** Returns the locale's name, or refuses any but en-US with the advice. */
export function resolveLocale(locales: unknown, advice: string): string {
  const [tag = "en-US"] = localeList(locales);
  if (!isSupported(tag)) throw new RangeError(`The locale "${tag}" is not available: use "en-US", or ${advice}`);
  return tag.length === 2 ? "en" : "en-US";
}

export class Service {
  static supportedLocalesOf(locales: unknown): string[] {
    return localeList(locales).filter(isSupported);
  }
}

export function choice<const T extends string>(options: Options, name: string, allowed: readonly T[]): T | undefined {
  const value = options[name];
  if (value === undefined) return undefined;
  if (!allowed.includes(`${value}` as T)) throw new RangeError(`The option ${name} cannot be "${value}": use ${allowed.map((v) => `"${v}"`).join(", ")}`);
  return `${value}` as T;
}

export function integer(options: Options, name: string, least: number, most: number): number | undefined {
  if (options[name] === undefined) return undefined;
  const value = Number(options[name]);
  if (!(value >= least && value <= most)) throw new RangeError(`${name} value is out of range: use ${least} to ${most}`);
  return Math.floor(value);
}

export function defined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

export function joinParts(parts: Part[]): string {
  let text = "";
  for (const part of parts) text += part.value;
  return text;
}

export function literal(value: string): Part[] {
  return value === "" ? [] : [{ type: "literal", value }];
}

/** Reuses the last service built for equal arguments, as a loop or a sort would otherwise build one for each item. */
export function reusing<T>(build: (locales: unknown, options?: Options) => T): (locales: unknown, options?: Options) => T {
  let last: { locales: unknown; key: string; service: T } | undefined;
  return (locales, options) => {
    let key = "";
    for (const name in options) key += `${name}:${typeof options[name]}:${options[name]},`;
    if (!last || last.locales !== locales || last.key !== key || options === null || typeof locales === "object") {
      last = { locales, key, service: build(locales, options) };
    }
    return last.service;
  };
}
