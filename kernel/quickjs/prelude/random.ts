// Every random value comes from one stream that the host draws from the run's seed.
import { ArrayBuffer, DataView, define, global, RangeError, TypeError, Uint32Array, Uint8Array, unbind } from "./builtins";
import { host } from "./host";
import { load } from "./modules";

const { isView } = ArrayBuffer;
const { Float16Array, Float32Array, Float64Array } = globalThis;
const setBytes = unbind(Uint8Array.prototype.set);

const batchWords = 128;
let words: Uint32Array;
let used = batchWords;

define(Math, "random", function random(): number {
  if (used === batchWords) {
    words = new Uint32Array(host.random(batchWords * 4));
    used = 0;
  }
  return ((words[used++] >>> 5) * 2 ** 26 + (words[used++] >>> 6)) / 2 ** 53;
});

const maxRandomBytes = 65536;
const hex = "0123456789abcdef";

define(global, "crypto", {
  getRandomValues<T>(array: T): T {
    const holdsFloats = array instanceof Float16Array || array instanceof Float32Array || array instanceof Float64Array;
    if (!isView(array) || array instanceof DataView || holdsFloats) {
      throw new TypeError("crypto.getRandomValues takes an array of integers, such as a Uint8Array.");
    }
    const { buffer, byteOffset, byteLength } = array;
    if (byteLength > maxRandomBytes) throw new RangeError(`crypto.getRandomValues fills at most ${maxRandomBytes} bytes at a time.`);
    setBytes(new Uint8Array(buffer, byteOffset, byteLength), new Uint8Array(host.random(byteLength)));
    return array;
  },

  randomUUID(): string {
    const bytes = new Uint8Array(host.random(16));
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    let uuid = "";
    for (let i = 0; i < 16; i++) {
      if (i === 4 || i === 6 || i === 8 || i === 10) uuid += "-";
      uuid += hex[bytes[i] >> 4] + hex[bytes[i] & 15];
    }
    return uuid;
  },

  get subtle(): object {
    return load("subtle").subtle;
  },
});
