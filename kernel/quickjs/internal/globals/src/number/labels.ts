// The currency, unit or percent sign around a number.
import { choice, literal, type Options, type Part, widths } from "../intl/options";
import cldr from "./cldr.json";

/** Rows of "digits|symbol|narrow symbol|singular|plural". */
const currencies: Record<string, string> = cldr.currencies;
/** Rows of a singular and a plural pattern for each width, with # for the number. */
const units: Record<string, string> = cldr.units;

export interface Label {
  resolved: Options;
  fractionDigits: [least: number, most: number];
  /** Whether a negative amount goes in parentheses. */
  accounting?: boolean;
  /** Whether the label keeps a compact number's suffix short. */
  terse?: boolean;
  attach(sign: Part[], number: Part[], singular: boolean): Part[];
}

export function readLabel(options: Options): Label {
  const style = choice(options, "style", ["decimal", "percent", "currency", "unit"]) ?? "decimal";
  switch (style) {
    case "currency":
      return currencyLabel(options);
    case "unit":
      return unitLabel(options);
    case "percent":
      return { resolved: { style }, fractionDigits: [0, 0], attach: (sign, number) => [...sign, ...number, { type: "percentSign", value: "%" }] };
    default:
      return { resolved: { style }, fractionDigits: [0, 3], attach: (sign, number) => sign.concat(number) };
  }
}

function currencyLabel(options: Options): Label {
  if (options.currency === undefined) throw new TypeError('Currency code is required with currency style: add currency: "USD"');
  const currency = `${options.currency}`.toUpperCase();
  if (!/^[A-Z]{3}$/.test(currency)) throw new RangeError(`Invalid currency code "${options.currency}": use three letters, such as "USD"`);
  const currencyDisplay = choice(options, "currencyDisplay", ["symbol", "narrowSymbol", "code", "name"]) ?? "symbol";
  const currencySign = choice(options, "currencySign", ["standard", "accounting"]) ?? "standard";
  const [digits = 2, symbol = currency, narrowSymbol = currency, one = currency, other = currency] = currencies[currency]?.split("|") ?? [];
  const resolved = { style: "currency", currency, currencyDisplay, currencySign };
  const fractionDigits: [number, number] = [Number(digits), Number(digits)];

  if (currencyDisplay === "name") {
    return { resolved, fractionDigits, attach: (sign, number, singular) => [...sign, ...number, ...literal(" "), { type: "currency", value: singular ? one : other }] };
  }
  const value = { symbol, narrowSymbol, code: currency }[currencyDisplay];
  const gap = /\p{S}$/u.test(value) ? "" : "\u00a0";
  return {
    resolved,
    fractionDigits,
    accounting: currencySign === "accounting",
    terse: true,
    attach: (sign, number) => [...sign, { type: "currency", value }, ...literal(number[0].type === "integer" ? gap : ""), ...number],
  };
}

function unitLabel(options: Options): Label {
  if (options.unit === undefined) throw new TypeError('Unit is required with unit style: add one, such as unit: "megabyte"');
  const unit = `${options.unit}`;
  if (!Object.hasOwn(units, unit)) throw new RangeError(`The unit "${unit}" is not available: format the number alone and append the unit`);
  const unitDisplay = choice(options, "unitDisplay", widths) ?? "short";
  const [one, other] = units[unit].split("|").slice(widths.indexOf(unitDisplay) * 2);
  return {
    resolved: { style: "unit", unit, unitDisplay },
    fractionDigits: [0, 3],
    attach(sign, number, singular) {
      const suffix = (singular ? one : other).slice(1);
      const value = suffix.trimStart();
      return [...sign, ...number, ...literal(suffix.slice(0, -value.length)), { type: "unit", value }];
    },
  };
}
