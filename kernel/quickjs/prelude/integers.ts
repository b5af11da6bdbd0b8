// A number cannot hold every integer past 2^53, so JSON.parse rounds 64-bit IDs.
// The node notes which it rounds (rounding.go), and these are the ways around that.
import { BigInt, define, includes, isSafeInteger, parse, String } from "./builtins";
import { here } from "./errors";
import { host } from "./host";

/** 2^53 has this many digits. */
const minDigits = 16;

function keepDigits(_: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || isSafeInteger(value)) return value;
  const source = context!.source!;
  return includes(source, ".") || includes(source, "e") || includes(source, "E") ? value : BigInt(source);
}

/** Parses JSON, and gives a BigInt for each integer past 2^53. */
export function parseExactly(text: unknown): unknown {
  return parse(String(text), keepDigits);
}

const noticing = {
  parse(source: unknown, reviver?: (key: string, value: unknown) => unknown): unknown {
    const text = `${source}`;
    const value: unknown = parse(text, reviver);
    // A reviver with a third parameter reads the digits by itself.
    if (text.length >= minDigits && !(typeof reviver === "function" && reviver.length > 2)) {
      const warning = host.noteParsed(text);
      if (warning !== undefined) host.warn(warning, here());
    }
    return value;
  },
};

define(JSON, "parse", noticing.parse);
