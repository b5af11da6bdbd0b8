// A number cannot hold every integer past 2^53, so JSON.parse would change a 64-bit ID.

const { rawJSON } = JSON as unknown as { rawJSON(text: string): unknown };

/** Whether some JSON may hold such an integer. */
export function hasLongInteger(json: string): boolean {
  return /[:,[]-?\d{16}/.test(json);
}

/** Gives a BigInt for each integer whose digits a number would change. */
export function parseExactly(json: string): unknown {
  return JSON.parse(json, (_, value: unknown, context?: { source?: string }) => {
    const source = context?.source ?? "";
    return typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source) && String(value) !== source ? BigInt(source) : value;
  });
}

/** JSON.stringify, which also writes a BigInt. */
export function stringifyExactly(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch (error) {
    // A replacer is slow, so only the values that need one get it.
    if (!(error instanceof TypeError)) throw error;
    return JSON.stringify(value, (_, member: unknown) => (typeof member === "bigint" ? rawJSON(String(member)) : member));
  }
}

/** Returns parsed JSON with numbers for its BigInts, for code that knows only JSON's own types. */
export function withNumbers<T>(parsed: T): T {
  return holdsBigInt(parsed) ? (JSON.parse(stringifyExactly(parsed)!) as T) : parsed;
}

function holdsBigInt(value: unknown): boolean {
  return typeof value === "bigint" || (typeof value === "object" && value !== null && Object.values(value).some(holdsBigInt));
}
