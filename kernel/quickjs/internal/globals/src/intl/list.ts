import { choice, joinParts, literal, type Options, type Part, resolveLocale, Service, widths } from "./options";

/** The word before the last item. */
const words = {
  conjunction: { long: "and", short: "&", narrow: "" },
  disjunction: { long: "or", short: "or", narrow: "or" },
  unit: { long: "", short: "", narrow: "" },
};

export class ListFormat extends Service {
  #resolved: { locale: string; type: keyof typeof words; style: (typeof widths)[number] };

  constructor(locales?: unknown, options: Options = {}) {
    super();
    this.#resolved = {
      locale: resolveLocale(locales, "Array.prototype.join"),
      type: choice(options, "type", ["conjunction", "disjunction", "unit"]) ?? "conjunction",
      style: choice(options, "style", widths) ?? "long",
    };
  }

  format(list?: Iterable<unknown>): string {
    return joinParts(this.formatToParts(list));
  }

  formatToParts(list: Iterable<unknown> = []): Part[] {
    const { type, style } = this.#resolved;
    const items = [...list];
    const word = words[type][style];
    const between = type === "unit" && style === "narrow" ? " " : ", ";
    const beforeLast = word === "" ? between : `${items.length === 2 ? " " : ", "}${word} `;
    return items.flatMap((value, i) => {
      if (typeof value !== "string") throw new TypeError("ListFormat takes strings: convert the items with map(String)");
      return [...literal(i === 0 ? "" : i === items.length - 1 ? beforeLast : between), { type: "element", value }];
    });
  }

  resolvedOptions(): Options {
    return { ...this.#resolved };
  }
}
