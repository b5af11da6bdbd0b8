// Buffer's readUInt32BE, writeDoubleLE and their kin.

type Accessors = Record<string, (this: Uint8Array, ...args: never[]) => unknown>;

export function checkRange(name: string, value: unknown, least: number, most: number): number {
  if (typeof value !== "number") throw new TypeError(`The "${name}" argument must be a number`);
  if (!Number.isInteger(value) || value < least || value > most) {
    throw new RangeError(`The value of "${name}" is out of range. It must be an integer from ${least} to ${most}. Received ${value}`);
  }
  return value;
}

/** The field's bytes, which share the buffer's memory. */
function field(buffer: Uint8Array, offset: number, size: number): Uint8Array {
  return new Uint8Array(buffer.buffer, buffer.byteOffset + checkRange("offset", offset, 0, buffer.length - size), size);
}

function readInteger(bytes: Uint8Array, signed: boolean, little: boolean): bigint {
  const value = BigInt(`0x${(little ? bytes.toReversed() : bytes).toHex()}`);
  return signed ? BigInt.asIntN(bytes.length * 8, value) : value;
}

function writeInteger(bytes: Uint8Array, signed: boolean, little: boolean, value: number | bigint): void {
  const span = 1n << BigInt(bytes.length * 8);
  const least = signed ? -span / 2n : 0n;
  const most = least + span - 1n;
  if (value < least || value > most) {
    throw new RangeError(`The value of "value" is out of range. It must be >= ${least} and <= ${most}. Received ${value}`);
  }
  const integer = typeof value === "bigint" ? value : BigInt(Math.trunc(value) || 0);
  bytes.set(Uint8Array.fromHex(((integer + span) % span).toString(16).padStart(bytes.length * 2, "0")));
  if (little) bytes.reverse();
}

/** Without a fixed size, the accessors take one after the offset. */
function integerAccessors(name: string, signed: boolean, little: boolean, fixedSize?: number): Accessors {
  const sizeOf = (given: unknown): number => fixedSize ?? checkRange("byteLength", given, 1, 6);
  return {
    [`read${name}`](offset: number = 0, size?: number) {
      const value = readInteger(field(this, offset, sizeOf(size)), signed, little);
      return fixedSize === 8 ? value : Number(value);
    },
    [`write${name}`](value: number | bigint, offset: number = 0, size?: number) {
      writeInteger(field(this, offset, sizeOf(size)), signed, little, value);
      return offset + sizeOf(size);
    },
  };
}

function floatAccessors(name: string, kind: Float32ArrayConstructor | Float64ArrayConstructor, little: boolean): Accessors {
  const size = kind.BYTES_PER_ELEMENT;
  const ordered = (bytes: Uint8Array): Uint8Array<ArrayBuffer> => (little ? bytes.slice() : bytes.toReversed());
  return {
    [`read${name}`](offset: number = 0) {
      return new kind(ordered(field(this, offset, size)).buffer)[0];
    },
    [`write${name}`](value: number, offset: number = 0) {
      field(this, offset, size).set(ordered(new Uint8Array(kind.of(value).buffer)));
      return offset + size;
    },
  };
}

export function numberAccessors(): Accessors {
  const all: Accessors = {};
  for (const order of ["LE", "BE"]) {
    const little = order === "LE";
    Object.assign(all, floatAccessors(`Float${order}`, Float32Array, little), floatAccessors(`Double${order}`, Float64Array, little));
    for (const kind of ["Int", "UInt", "Uint"]) {
      const sizes = { [`${kind}8`]: 1, [`${kind}16${order}`]: 2, [`${kind}32${order}`]: 4, [`Big${kind}64${order}`]: 8, [kind + order]: undefined };
      for (const [name, size] of Object.entries(sizes)) Object.assign(all, integerAccessors(name, kind === "Int", little, size));
    }
  }
  return all;
}
