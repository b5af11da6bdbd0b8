const algorithms = ["SHA-1", "SHA-256", "SHA-384", "SHA-512"];
const pieceBytes = 192 << 10;

async function digest(algorithm: string | { name: string }, data: ArrayBuffer | ArrayBufferView): Promise<ArrayBuffer> {
  if (!(data instanceof ArrayBuffer) && !ArrayBuffer.isView(data)) {
    throw new TypeError("crypto.subtle.digest takes bytes: for text, pass new TextEncoder().encode(text)");
  }
  const name = `${typeof algorithm === "object" ? algorithm?.name : algorithm}`.toUpperCase();
  if (!algorithms.includes(name)) throw new DOMException(`The digest "${name}" is not available: use ${algorithms.join(", ")}`, "NotSupportedError");
  const bytes = data instanceof ArrayBuffer ? new Uint8Array(data) : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  let [state, sum] = ["", ""];
  for (let at = 0; at === 0 || at < bytes.length; at += pieceBytes) {
    [state, sum] = host("digest", `${name}|${state}|${bytes.subarray(at, at + pieceBytes).toBase64()}`).split("|");
  }
  return new Uint8Array(Uint8Array.fromBase64(sum)).buffer;
}

export const subtle: Record<string, unknown> = { digest };

for (const name of "decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign unwrapKey verify wrapKey".split(" ")) {
  subtle[name] = async (): Promise<never> => {
    throw new TypeError(`crypto.subtle.${name} is not available, only digest: use a tool to sign or to encrypt`);
  };
}
