import cldr from "./cldr.json";
import { choice, joinParts, literal, type Options, type Part, resolveLocale, Service, widths } from "./options";

/** By style and unit, rows of "one ago|many ago|in one|in many|last|this|next", with # for the number. */
const phrases: Record<string, Record<string, string>> = cldr;

export class RelativeTimeFormat extends Service {
  #resolved: { locale: string; style: string; numeric: string; numberingSystem: string };
  #numbers = new (require<typeof import("../number")>("../number").NumberFormat)();

  constructor(locales?: unknown, options: Options = {}) {
    super();
    this.#resolved = {
      locale: resolveLocale(locales, "write the phrase with a template string"),
      style: choice(options, "style", widths) ?? "long",
      numeric: choice(options, "numeric", ["always", "auto"]) ?? "always",
      numberingSystem: choice(options, "numberingSystem", ["latn"]) ?? "latn",
    };
  }

  format(value: unknown, unit: unknown): string {
    return joinParts(this.formatToParts(value, unit));
  }

  formatToParts(input: unknown, unitName: unknown): Part[] {
    const value = Number(input);
    if (!Number.isFinite(value)) throw new RangeError(`A relative time must be a finite number, not ${value}`);
    const rows = phrases[this.#resolved.style];
    const unit = choice({ unit: `${unitName}`.replace(/s$/, "") }, "unit", Object.keys(rows)) as string;
    const row = rows[unit].split("|");

    // ICU takes a value within half a hundredth of -1, 0 or 1 to be that number.
    const hundredths = Math.round(Math.abs(value) * 100) * Math.sign(value);
    const named = this.#resolved.numeric === "auto" && Math.abs(hundredths) <= 100 ? row[5 + hundredths / 100] : undefined;
    if (named && !named.includes("#")) return literal(named);

    const number = this.#numbers.formatToParts(Math.abs(value)).map((part) => ({ ...part, unit }));
    const past = value < 0 || Object.is(value, -0);
    const [before, after] = row[(past ? 0 : 2) + (joinParts(number) === "1" ? 0 : 1)].split("#");
    return [...literal(before), ...number, ...literal(after)];
  }

  resolvedOptions(): Options {
    return { ...this.#resolved };
  }
}
