import { choice, defined, joinParts, literal, type Options, type Part, resolveLocale, reusing, Service } from "./intl/options";
import { type Decimal, magnitude, readRounding, round, type Rounded, type Rounding, shift, toDecimal } from "./number/decimal";
import { type Label, readLabel } from "./number/labels";

const advice = "build the text with toFixed and replace";
const compactSuffixes = { short: ["K", "M", "B", "T"], long: ["thousand", "million", "billion", "trillion"] };

export class NumberFormat extends Service {
  #locale: string;
  #label: Label;
  #rounding: Rounding;
  #notation: "standard" | "scientific" | "engineering" | "compact";
  #compactDisplay: "short" | "long";
  #signDisplay: "auto" | "never" | "always" | "exceptZero" | "negative";
  #grouping: string | false;

  constructor(locales?: unknown, options: Options = {}) {
    super();
    this.#locale = resolveLocale(locales, advice);
    choice(options, "numberingSystem", ["latn"]);
    this.#label = readLabel(options);
    this.#notation = choice(options, "notation", ["standard", "scientific", "engineering", "compact"]) ?? "standard";
    if (this.#notation === "compact" && this.#label.accounting) throw new RangeError("Compact notation is not available with the accounting sign: use one of them");
    this.#compactDisplay = choice(options, "compactDisplay", ["short", "long"]) ?? "short";
    this.#signDisplay = choice(options, "signDisplay", ["auto", "never", "always", "exceptZero", "negative"]) ?? "auto";
    this.#rounding = readRounding(options, ...this.#label.fractionDigits, this.#notation === "compact");
    this.#grouping = readGrouping(options, this.#notation === "compact" ? "min2" : "auto");
  }

  /** Bound, so that it can be passed to map. */
  get format(): (value: unknown) => string {
    return (value) => joinParts(this.formatToParts(value));
  }

  formatToParts(input: unknown): Part[] {
    const decimal = toDecimal(input);
    if (typeof decimal === "number") {
      const nan = Number.isNaN(decimal);
      return this.#decorate([nan ? { type: "nan", value: "NaN" } : { type: "infinity", value: "∞" }], decimal < 0, nan, false);
    }
    const [{ value, whole, fraction }, power] = this.#scale(this.#label.resolved.style === "percent" ? shift(decimal, 2) : decimal);
    const parts = this.#group(whole);
    if (fraction !== "") parts.push({ type: "decimal", value: "." }, { type: "fraction", value: fraction });
    parts.push(...this.#suffix(power));
    return this.#decorate(parts, value.negative, value.digits === 0n, power === 0 && fraction === "" && Number(whole) === 1);
  }

  formatRange(): never {
    throw new RangeError("formatRange is not available: format each end and join them");
  }

  resolvedOptions(): Options {
    return defined({
      locale: this.#locale,
      numberingSystem: "latn",
      ...this.#label.resolved,
      ...this.#rounding,
      useGrouping: this.#grouping,
      notation: this.#notation,
      compactDisplay: this.#notation === "compact" ? this.#compactDisplay : undefined,
      signDisplay: this.#signDisplay,
    });
  }

  /** Returns the rounded digits and the power of ten that the notation took out. */
  #scale(value: Decimal): [Rounded, number] {
    if (this.#notation === "standard") return [round(value, this.#rounding), 0];
    const power = this.#power(magnitude(value));
    const rounded = round(shift(value, -power), this.#rounding);
    // Rounding can carry into the next suffix: 999,999 is 1M.
    const carried = rounded.value.digits === 0n ? power : this.#power(magnitude(rounded.value) + power);
    return carried === power ? [rounded, power] : [round(shift(rounded.value, power - carried), this.#rounding), carried];
  }

  #power(leading: number): number {
    if (this.#notation === "scientific") return leading;
    const thousands = Math.floor(leading / 3);
    return 3 * (this.#notation === "engineering" ? thousands : Math.min(Math.max(thousands, 0), compactSuffixes.short.length));
  }

  #group(whole: string): Part[] {
    const grouped = this.#grouping !== false && whole.length > (this.#grouping === "min2" ? 4 : 3);
    const first = grouped ? whole.length % 3 || 3 : whole.length;
    const parts = [{ type: "integer", value: whole.slice(0, first) }];
    for (let i = first; i < whole.length; i += 3) parts.push({ type: "group", value: "," }, { type: "integer", value: whole.slice(i, i + 3) });
    return parts;
  }

  #suffix(power: number): Part[] {
    if (this.#notation === "scientific" || this.#notation === "engineering") {
      const minus = power < 0 ? [{ type: "exponentMinusSign", value: "-" }] : [];
      return [{ type: "exponentSeparator", value: "E" }, ...minus, { type: "exponentInteger", value: `${Math.abs(power)}` }];
    }
    if (power === 0) return [];
    const display = this.#label.terse ? "short" : this.#compactDisplay;
    return [...literal(display === "long" ? " " : ""), { type: "compact", value: compactSuffixes[display][power / 3 - 1] }];
  }

  #decorate(number: Part[], negative: boolean, zero: boolean, singular: boolean): Part[] {
    const display = this.#signDisplay;
    const hidden = display === "never" || (zero && (display === "exceptZero" || display === "negative"));
    const { attach, accounting } = this.#label;
    if (hidden || (!negative && (display === "auto" || display === "negative"))) return attach([], number, singular);
    if (!negative) return attach([{ type: "plusSign", value: "+" }], number, singular);
    if (accounting) return [...attach(literal("("), number, singular), ...literal(")")];
    return attach([{ type: "minusSign", value: "-" }], number, singular);
  }
}

function readGrouping(options: Options, fallback: string): string | false {
  const value = options.useGrouping;
  if (value === undefined || value === "true" || value === "false") return fallback;
  if (value === true) return "always";
  return value ? (choice(options, "useGrouping", ["auto", "always", "min2"]) ?? fallback) : false;
}

export class PluralRules extends Service {
  #locale: string;
  #type: "cardinal" | "ordinal";
  #rounding: Rounding;

  constructor(locales?: unknown, options: Options = {}) {
    super();
    this.#locale = resolveLocale(locales, "choose the form with a condition");
    this.#type = choice(options, "type", ["cardinal", "ordinal"]) ?? "cardinal";
    this.#rounding = readRounding(options, 0, 3);
  }

  select(input: unknown): string {
    const decimal = toDecimal(Number(input));
    if (typeof decimal === "number") return "other";
    const { whole, fraction } = round(decimal, this.#rounding);
    if (this.#type === "cardinal") return Number(whole) === 1 && fraction === "" ? "one" : "other";
    if (Number(fraction) !== 0 || whole.at(-2) === "1") return "other";
    return ["one", "two", "few"][Number(whole.at(-1)) - 1] ?? "other";
  }

  resolvedOptions(): Options {
    const pluralCategories = this.#type === "cardinal" ? ["one", "other"] : ["few", "one", "two", "other"];
    return { locale: this.#locale, type: this.#type, ...this.#rounding, pluralCategories };
  }
}

const formatFor = reusing((locales, options) => new NumberFormat(locales, options).format);

function toLocaleString(this: number | bigint, locales?: unknown, options?: Options): string {
  return formatFor(locales, options)(this);
}

export { toLocaleString as "Number.prototype.toLocaleString", toLocaleString as "BigInt.prototype.toLocaleString" };
