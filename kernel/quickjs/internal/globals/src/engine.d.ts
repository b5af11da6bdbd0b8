// What a module finds in scope beyond the standard library.

/** Calls the Go function of that name in host.go. Its error arrives as a TypeError. */
declare function host(fn: string, arg: string): string;

/** Loads another module on first use, where an import would load it at once. */
declare function require<Exports>(path: string): Exports;

declare function atob(data: string): string;
declare function btoa(data: string): string;
declare function setTimeout(callback: () => void, ms: number): unknown;

declare class DOMException extends Error {
  constructor(message?: string, name?: string);
}

interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array<ArrayBuffer>;
  fromHex(text: string): Uint8Array<ArrayBuffer>;
}

interface Uint8Array<TArrayBuffer extends ArrayBufferLike> {
  toBase64(options?: { alphabet?: "base64" | "base64url"; omitPadding?: boolean }): string;
  toHex(): string;
}
