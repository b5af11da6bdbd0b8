// Conversions between bytes and text. They pass through binary strings, one
// character a byte, because the engine converts those natively.

const tail = "[\\x80-\\xbf]";
const threeByteStart = `(?:\\xe0[\\xa0-\\xbf]|[\\xe1-\\xec\\xee\\xef]${tail}|\\xed[\\x80-\\x9f])`;
const fourByteStart = `(?:\\xf0[\\x90-\\xbf]|[\\xf1-\\xf3]${tail}|\\xf4[\\x80-\\x8f])`;
const whole = `[\\xc2-\\xdf]${tail}|${threeByteStart}${tail}|${fourByteStart}${tail}{2}`;
const unfinished = `${threeByteStart}|${fourByteStart}${tail}?`;
const sequence = new RegExp(`(${whole})|${unfinished}|[\\x80-\\xff]`, "g");
const unfinishedEnd = new RegExp(`(?:${unfinished}|[\\xc2-\\xf4])$`);

export function toBinary(bytes: Uint8Array): string {
  return atob(bytes.toBase64());
}

export function fromBinary(binary: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.fromBase64(btoa(binary));
}

export function encodeUtf8(text: string): string {
  return unescape(encodeURIComponent(text.toWellFormed()));
}

/** Returns undefined if the bytes are not UTF-8. */
export function decodeStrictUtf8(binary: string): string | undefined {
  try {
    return decodeURIComponent(escape(binary));
  } catch (error) {
    if (error instanceof URIError) return undefined;
    throw error;
  }
}

/** Puts one U+FFFD for each broken sequence, as the Encoding Standard does. */
export function decodeUtf8(binary: string): string {
  return decodeStrictUtf8(binary) ?? decodeURIComponent(escape(binary.replace(sequence, (_, valid?: string) => valid ?? "\xef\xbf\xbd")));
}

/** Counts the final bytes that more input could complete. */
export function unfinishedUtf8(binary: string): number {
  return unfinishedEnd.exec(binary.slice(-3))?.[0].length ?? 0;
}

/** Ignores an odd last byte. */
export function decodeUtf16(binary: string): string {
  const units = new Uint16Array(fromBinary(binary).buffer, 0, binary.length >> 1);
  const argumentsPerCall = 4096;
  let text = "";
  for (let i = 0; i < units.length; i += argumentsPerCall) text += String.fromCharCode(...units.subarray(i, i + argumentsPerCall));
  return text;
}
