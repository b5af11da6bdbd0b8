// Exact decimal rounding. As in ICU, a number is taken to be its shortest
// decimal text, so 1.005 rounds to 1.01 although toFixed gives 1.00.
import { choice, defined, integer, type Options } from "../intl/options";

/** The magnitude is digits × 10^exponent. */
export interface Decimal {
  negative: boolean;
  digits: bigint;
  exponent: number;
}

const modes = ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"] as const;
const increments = "1 2 5 10 20 25 50 100 200 250 500 1000 2000 2500 5000".split(" ");

export interface Rounding {
  minimumIntegerDigits: number;
  minimumFractionDigits?: number;
  maximumFractionDigits?: number;
  minimumSignificantDigits?: number;
  maximumSignificantDigits?: number;
  roundingMode: (typeof modes)[number];
  roundingIncrement: number;
  trailingZeroDisplay: "auto" | "stripIfInteger";
  roundingPriority: "auto" | "morePrecision" | "lessPrecision";
}

export interface Rounded {
  value: Decimal;
  whole: string;
  fraction: string;
}

/** Returns NaN and the infinities as they are. BigInts and numeric strings keep every digit. */
export function toDecimal(input: unknown): Decimal | number {
  if (typeof input === "bigint" || input instanceof BigInt) {
    const value = input.valueOf();
    return { negative: value < 0n, digits: value < 0n ? -value : value, exponent: 0 };
  }
  const number = Number(input);
  if (!Number.isFinite(number)) return number;
  const exact = typeof input === "string" && number !== 0 && !/[box]/i.test(input);
  const [mantissa, power = 0] = (exact ? input.trim().replace(/^[+-]/, "") : `${Math.abs(number)}`).toLowerCase().split("e");
  const [whole, fraction = ""] = mantissa.split(".");
  return { negative: number < 0 || Object.is(number, -0), digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}

/** The power of ten of the first digit. */
export function magnitude({ digits, exponent }: Decimal): number {
  return digits === 0n ? 0 : `${digits}`.length - 1 + exponent;
}

export function shift(value: Decimal, places: number): Decimal {
  return { negative: value.negative, digits: value.digits, exponent: value.exponent + places };
}

export function readRounding(options: Options, defaultLeast: number, defaultMost: number, compact = false): Rounding {
  const rounding: Rounding = {
    minimumIntegerDigits: integer(options, "minimumIntegerDigits", 1, 21) ?? 1,
    roundingMode: choice(options, "roundingMode", modes) ?? "halfExpand",
    roundingIncrement: Number(choice(options, "roundingIncrement", increments) ?? 1),
    trailingZeroDisplay: choice(options, "trailingZeroDisplay", ["auto", "stripIfInteger"]) ?? "auto",
    roundingPriority: choice(options, "roundingPriority", ["auto", "morePrecision", "lessPrecision"]) ?? "auto",
  };
  const stepped = rounding.roundingIncrement !== 1;
  const both = rounding.roundingPriority !== "auto";
  const hasSignificant = (options.minimumSignificantDigits ?? options.maximumSignificantDigits) !== undefined;
  const hasFraction = (options.minimumFractionDigits ?? options.maximumFractionDigits) !== undefined;

  if (compact && !both && !hasSignificant && !hasFraction) {
    Object.assign(rounding, { minimumFractionDigits: 0, maximumFractionDigits: 0, minimumSignificantDigits: 1, maximumSignificantDigits: 2, roundingPriority: "morePrecision" });
  } else {
    if (both || hasSignificant) {
      rounding.minimumSignificantDigits = integer(options, "minimumSignificantDigits", 1, 21) ?? 1;
      rounding.maximumSignificantDigits = integer(options, "maximumSignificantDigits", rounding.minimumSignificantDigits, 21) ?? 21;
    }
    if (both || !hasSignificant) {
      const least = integer(options, "minimumFractionDigits", 0, 100);
      const most = integer(options, "maximumFractionDigits", least ?? 0, 100);
      rounding.minimumFractionDigits = least ?? Math.min(defaultLeast, most ?? defaultLeast);
      rounding.maximumFractionDigits = most ?? Math.max(stepped ? defaultLeast : defaultMost, rounding.minimumFractionDigits);
    }
  }
  if (stepped && (rounding.maximumSignificantDigits || rounding.minimumFractionDigits !== rounding.maximumFractionDigits)) {
    throw new RangeError("roundingIncrement needs equal minimumFractionDigits and maximumFractionDigits, and no significant digits");
  }
  return defined(rounding);
}

export function round(input: Decimal, rounding: Rounding): Rounded {
  const { maximumFractionDigits, maximumSignificantDigits, minimumSignificantDigits = 1 } = rounding;
  const fractionPlace = -(maximumFractionDigits ?? 0);
  const significantPlace = magnitude(input) - (maximumSignificantDigits ?? 0) + 1;
  let bySignificance = maximumSignificantDigits !== undefined;
  if (bySignificance && maximumFractionDigits !== undefined) {
    bySignificance = significantPlace <= fractionPlace === (rounding.roundingPriority === "morePrecision");
  }
  const value = roundAt(input, bySignificance ? significantPlace : fractionPlace, rounding);

  const places = Math.max(-value.exponent, 0);
  const text = (value.digits === 0n ? "" : value.digits + "0".repeat(Math.max(value.exponent, 0))).padStart(places + 1, "0");
  let fraction = text.slice(text.length - places).replace(/0+$/, "");
  if (fraction !== "" || rounding.trailingZeroDisplay === "auto") {
    fraction = fraction.padEnd(bySignificance ? minimumSignificantDigits - 1 - magnitude(value) : (rounding.minimumFractionDigits ?? 0), "0");
  }
  return { value, whole: text.slice(0, text.length - places).padStart(rounding.minimumIntegerDigits, "0"), fraction };
}

/** Rounds to a multiple of the increment times 10^place. */
function roundAt(value: Decimal, place: number, { roundingMode, roundingIncrement }: Rounding): Decimal {
  if (value.exponent >= place && roundingIncrement === 1) return value;
  const increment = BigInt(roundingIncrement);
  const scaled = value.digits * 10n ** BigInt(Math.max(value.exponent - place, 0));
  const step = increment * 10n ** BigInt(Math.max(place - value.exponent, 0));
  const steps = scaled / step;
  const twiceRest = (scaled % step) * 2n;

  let away: boolean;
  if (twiceRest === 0n) away = false;
  else if (roundingMode.startsWith("half") && twiceRest !== step) away = twiceRest > step;
  else away = breaksAway(roundingMode, value.negative, steps);
  return { negative: value.negative, digits: (away ? steps + 1n : steps) * increment, exponent: place };
}

function breaksAway(mode: Rounding["roundingMode"], negative: boolean, steps: bigint): boolean {
  switch (mode) {
    case "ceil":
    case "halfCeil":
      return !negative;
    case "floor":
    case "halfFloor":
      return negative;
    case "halfEven":
      return steps % 2n === 1n;
    default:
      return mode === "expand" || mode === "halfExpand";
  }
}
