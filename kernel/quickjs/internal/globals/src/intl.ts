import { ListFormat } from "./intl/list";
import { RelativeTimeFormat } from "./intl/relative";

type Constructor = new (...args: never[]) => object;

/** The three oldest services also work without `new`. */
function callable(service: Constructor): Constructor {
  return new Proxy(service, { apply: (target, _, args) => Reflect.construct(target, args) });
}

/** Each loads on first use, so that a program pays only for the service that it needs. */
const services: Record<string, () => Constructor> = {
  NumberFormat: () => callable(require<typeof import("./number")>("./number").NumberFormat),
  PluralRules: () => require<typeof import("./number")>("./number").PluralRules,
  DateTimeFormat: () => callable(require<typeof import("./date")>("./date").DateTimeFormat),
  Collator: () => callable(require<typeof import("./collate")>("./collate").Collator),
};

const missing: Record<string, string> = {
  Segmenter: "use [...text] for characters, or a regular expression for words and sentences",
  DisplayNames: "write the names you need in an object",
  DurationFormat: "divide the duration into its units and use a template string",
  Locale: 'pass the string "en-US"',
  getCanonicalLocales: 'the only locale is "en-US"',
  supportedValuesOf: 'the only locale is "en-US" and the only time zone "UTC"',
};

export const Intl: Record<PropertyKey, unknown> = { ListFormat, RelativeTimeFormat, [Symbol.toStringTag]: "Intl" };

for (const [name, load] of Object.entries(services)) {
  let service: Constructor | undefined;
  Object.defineProperty(Intl, name, {
    configurable: true,
    get: () => (service ??= load()),
    set(value: Constructor): void {
      service = value;
    },
  });
}

for (const [name, advice] of Object.entries(missing)) {
  Intl[name] = function (): never {
    throw new TypeError(`Intl.${name} is not available: ${advice}`);
  };
}
