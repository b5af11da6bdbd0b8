import { choice, localeList, type Options, resolveLocale, reusing, Service } from "./intl/options";

/** Printable ASCII in collation order. A capital shares the weight of its small letter. */
const asciiOrder = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";
const asciiWeights = Array.from({ length: 128 }, (_, code) => asciiOrder.indexOf(String.fromCharCode(code).toLowerCase()));
const beyondAscii = /[^ -~]/;

interface Settings {
  sensitivity: "base" | "accent" | "case" | "variant";
  ignorePunctuation: boolean;
  numeric: boolean;
  caseFirst: "upper" | "lower" | "false";
}

export class Collator extends Service {
  #locale: string;
  #usage: string;
  #settings: Settings;

  constructor(locales?: unknown, options: Options = {}) {
    super();
    this.#locale = resolveLocale(locales, "compare with < and >");
    this.#usage = choice(options, "usage", ["sort", "search"]) ?? "sort";
    choice(options, "collation", ["default"]);
    this.#settings = {
      sensitivity: choice(options, "sensitivity", ["base", "accent", "case", "variant"]) ?? "variant",
      ignorePunctuation: Boolean(options.ignorePunctuation),
      numeric: Boolean(options.numeric),
      caseFirst: choice(options, "caseFirst", ["upper", "lower", "false"]) ?? "false",
    };
  }

  /** Bound, so that it can be passed to sort. */
  get compare(): (a: unknown, b: unknown) => number {
    const settings = this.#settings;
    return (a, b) => compare(`${a}`, `${b}`, settings);
  }

  resolvedOptions(): Options {
    return { locale: this.#locale, usage: this.#usage, ...this.#settings, collation: "default" };
  }
}

function compare(a: string, b: string, settings: Settings): number {
  if (a === b) return 0;
  if (!settings.ignorePunctuation && !beyondAscii.test(a) && !beyondAscii.test(b)) return compareAscii(a, b, settings);
  const { sensitivity, caseFirst, numeric, ignorePunctuation } = settings;
  return Number(host("compare", `${sensitivity}\0${caseFirst}\0${numeric}\0${ignorePunctuation}\0${field(a)}\0${field(b)}`));
}

/** NUL separates the fields, so it becomes another character without weight. */
function field(text: string): string {
  return text.toWellFormed().normalize("NFD").replaceAll("\0", "\x01");
}

/** Spares most sorts the host and its table. */
function compareAscii(a: string, b: string, { numeric, sensitivity, caseFirst }: Settings): number {
  let byCase = 0;
  let i = 0;
  let j = 0;
  while (i < a.length && j < b.length) {
    const x = a.charCodeAt(i);
    const y = b.charCodeAt(j);
    if (numeric && x >= 48 && x <= 57 && y >= 48 && y <= 57) {
      const [first, firstDigits] = numberAt(a, i);
      const [second, secondDigits] = numberAt(b, j);
      if (firstDigits !== secondDigits) return Math.sign(firstDigits.length - secondDigits.length) || (firstDigits < secondDigits ? -1 : 1);
      i += first.length;
      j += second.length;
      continue;
    }
    if (x !== y) {
      if (asciiWeights[x] !== asciiWeights[y]) return asciiWeights[x] < asciiWeights[y] ? -1 : 1;
      byCase ||= x > y === (caseFirst === "upper") ? 1 : -1;
    }
    i++;
    j++;
  }
  return Math.sign(a.length - i - (b.length - j)) || (sensitivity === "base" || sensitivity === "accent" ? 0 : byCase);
}

const number = /0*(\d*)/y;

/** The run of digits, and the same without its leading zeros. */
function numberAt(text: string, index: number): string[] {
  number.lastIndex = index;
  return number.exec(text) as string[];
}

const plainCompare = new Collator().compare;
const compareFor = reusing((locales, options) => new Collator(locales, options).compare);

function localeCompare(this: unknown, other: unknown, locales?: unknown, options?: Options): number {
  return (locales === undefined && options === undefined ? plainCompare : compareFor(locales, options))(receiver(this), other);
}

function receiver(value: unknown): string {
  if (value === undefined || value === null) throw new TypeError(`A string method was called on ${value}`);
  return `${value}`;
}

/** Only these languages change case by rules of their own. */
function checkCasing(locales: unknown): void {
  const [tag = "en"] = localeList(locales);
  if (/^(tr|az|lt|el)\b/i.test(tag)) resolveLocale(tag, "toUpperCase and toLowerCase after replacing the letters that differ");
}

function toLocaleUpperCase(this: unknown, locales?: unknown): string {
  checkCasing(locales);
  return receiver(this).toUpperCase();
}

function toLocaleLowerCase(this: unknown, locales?: unknown): string {
  checkCasing(locales);
  return receiver(this).toLowerCase();
}

export {
  localeCompare as "String.prototype.localeCompare",
  toLocaleUpperCase as "String.prototype.toLocaleUpperCase",
  toLocaleLowerCase as "String.prototype.toLocaleLowerCase",
};
