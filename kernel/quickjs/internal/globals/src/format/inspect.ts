// Renders any value on one line in Node's notation, without Node's cuts in depth and length.

/** Keeps the walk well inside the engine's stack. */
const maxDepth = 256;

const custom = Symbol.for("nodejs.util.inspect.custom");
const identifier = /^[a-zA-Z_][a-zA-Z_0-9]*$/;
const escapes: Record<string, string> = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\", "'": "\\'" };

interface Walk {
  ancestors: object[];
  /** The number of each object that a descendant refers back to. */
  cycles: Map<object, number>;
}

/** An object's text is `head { items, properties }`, or the head alone if it is bare and has neither. */
interface Shape {
  head: string;
  items?: string[];
  keys?: PropertyKey[];
  list?: boolean;
  bare?: boolean;
}

export function inspect(value: unknown): string {
  return render(value, { ancestors: [], cycles: new Map() });
}

function render(value: unknown, walk: Walk): string {
  switch (typeof value) {
    case "string":
      return quote(value);
    case "bigint":
      return `${value}n`;
    case "number":
      return Object.is(value, -0) ? "-0" : `${value}`;
    case "object":
    case "function":
      return value === null ? "null" : renderObject(value, walk);
    default:
      return String(value);
  }
}

function quote(text: string): string {
  let mark = "'";
  if (text.includes("'")) {
    if (!text.includes('"')) mark = '"';
    else if (!text.includes("`") && !text.includes("${")) mark = "`";
  }
  const escaped = text.replace(/[\0-\x1f'\\\x7f-\x9f\ud800-\udfff]/gu, (c) => {
    if (c === "'" && mark !== "'") return c;
    const code = c.charCodeAt(0);
    return escapes[c] ?? (code > 0xff ? `\\u${code.toString(16)}` : `\\x${code.toString(16).toUpperCase().padStart(2, "0")}`);
  });
  return mark + escaped + mark;
}

function renderObject(value: object, walk: Walk): string {
  const { ancestors, cycles } = walk;
  if (ancestors.includes(value)) {
    if (!cycles.has(value)) cycles.set(value, cycles.size + 1);
    return `[Circular *${cycles.get(value)}]`;
  }
  if (ancestors.length === maxDepth) return `[nested deeper than ${maxDepth} levels]`;

  ancestors.push(value);
  const text = customText(value, walk) ?? shapeText(value, walk);
  ancestors.pop();
  return cycles.has(value) ? `<ref *${cycles.get(value)}> ${text}` : text;
}

function customText(value: object, walk: Walk): string | undefined {
  // Asking with `in` first spares proxies that throw on an unknown key.
  const hook: unknown = custom in value && !isPrototype(value) && value[custom];
  if (typeof hook !== "function") return undefined;
  const shown: unknown = hook.call(value, Infinity, {}, (inner: unknown) => render(inner, walk));
  if (shown === value) return undefined;
  return typeof shown === "string" ? shown : render(shown, walk);
}

function isPrototype(value: object): boolean {
  return Object.getOwnPropertyDescriptor(value, "constructor")?.value?.prototype === value;
}

function shapeText(value: object, walk: Walk): string {
  const { head, items = [], keys = enumerableKeys(value), list, bare } = shapeOf(value, walk);
  for (const key of keys) items.push(property(value, key, walk));
  if (items.length === 0 && bare) return head;
  const body = items.length === 0 ? "" : ` ${items.join(", ")} `;
  return (head && `${head} `) + (list ? `[${body}]` : `{${body}}`);
}

function enumerableKeys(value: object): PropertyKey[] {
  const symbols = Object.getOwnPropertySymbols(value);
  const names = Object.keys(value);
  return symbols.length === 0 ? names : [...names, ...symbols.filter((s) => Object.prototype.propertyIsEnumerable.call(value, s))];
}

function property(owner: object, key: PropertyKey, walk: Walk): string {
  const slot = Object.getOwnPropertyDescriptor(owner, key) ?? {};
  let label: string;
  if (typeof key !== "string" || !slot.enumerable) label = `[${String(key)}]`;
  else label = identifier.test(key) ? key : quote(key);
  if (slot.get) return `${label}: [${slot.set ? "Getter/Setter" : "Getter"}]`;
  return `${label}: ${slot.set ? "[Setter]" : render(slot.value, walk)}`;
}

function className(value: object): string | undefined {
  for (let proto = Object.getPrototypeOf(value); proto !== null; proto = Object.getPrototypeOf(proto)) {
    const name: unknown = Object.getOwnPropertyDescriptor(proto, "constructor")?.value?.name;
    if (typeof name === "string" && name !== "") return name;
  }
  return undefined;
}

function shapeOf(value: object, walk: Walk): Shape {
  if (Object.getPrototypeOf(value) === Object.prototype && !(Symbol.toStringTag in value)) return { head: "" };
  const name = className(value) ?? "[Object: null prototype]";
  if (Array.isArray(value)) return arrayShape(value, name, walk);
  if (typeof value === "function") return { head: functionHead(value, name), bare: true };
  if (isPrototype(value)) return { head: name === "Object" ? "" : name };
  if (value instanceof Error) return errorShape(value, name, walk);
  if (value instanceof Map) {
    return { head: `${name}(${value.size})`, items: Array.from(value, ([k, v]) => `${render(k, walk)} => ${render(v, walk)}`) };
  }
  if (value instanceof Set) return { head: `${name}(${value.size})`, items: Array.from(value, (v) => render(v, walk)) };
  if (value instanceof Date) return { head: Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString(), bare: true };
  if (value instanceof RegExp) return { head: String(value), bare: true };
  if (value instanceof ArrayBuffer) {
    const bytes = value.detached ? "(detached)" : `[Uint8Contents]: <${new Uint8Array(value).toHex().replace(/..\B/g, "$& ")}>`;
    return { head: name, items: [bytes, `byteLength: ${value.byteLength}`] };
  }
  if (value instanceof DataView) {
    return { head: name, items: [`byteLength: ${value.byteLength}`, `byteOffset: ${value.byteOffset}`, `buffer: ${render(value.buffer, walk)}`] };
  }
  if (ArrayBuffer.isView(value)) {
    const items = Array.from(value as Uint8Array, (n) => render(n, walk));
    return { head: `${name}(${items.length})`, items, keys: [], list: true };
  }
  if (value instanceof Number || value instanceof String || value instanceof Boolean || value instanceof BigInt || value instanceof Symbol) {
    return { head: `[${name}: ${render(value.valueOf(), walk)}]`, keys: [], bare: true };
  }
  return opaqueShape(value, name);
}

/** Says so where an object holds something that cannot be read without changing it. */
function opaqueShape(value: object, name: string): Shape {
  const tag: unknown = Symbol.toStringTag in value && value[Symbol.toStringTag];
  if (value instanceof Promise) return { head: name, items: ["<await it to see its value>"] };
  if (value instanceof WeakMap || value instanceof WeakSet) return { head: name, items: ["<items unknown>"] };
  if (value instanceof Iterator) return { head: `[${tag || name}]`, items: ["<spread it to see its items>"] };
  if (typeof tag === "string" && tag !== name) return { head: `${name} [${tag}]` };
  return { head: name === "Object" ? "" : name };
}

/** Walks the keys, not the length, so that a huge sparse array is cheap. */
function arrayShape(array: unknown[], name: string, walk: Walk): Shape {
  const items: string[] = [];
  const keys: PropertyKey[] = [];
  let next = 0;
  const skipTo = (index: number): void => {
    if (index > next) items.push(`<${index - next} empty item${index - next > 1 ? "s" : ""}>`);
    next = index + 1;
  };
  for (const key of enumerableKeys(array)) {
    const index = typeof key === "string" ? Number(key) >>> 0 : -1;
    if (`${index}` !== key || index >= array.length) {
      keys.push(key);
      continue;
    }
    skipTo(index);
    items.push(render(array[index], walk));
  }
  skipTo(array.length);
  return { head: name === "Array" ? "" : `${name}(${array.length})`, items, keys, list: true };
}

function functionHead(fn: Function, kind: string): string {
  if (!/^class\b/.test(Function.prototype.toString.call(fn))) return `[${kind}${fn.name ? `: ${fn.name}` : " (anonymous)"}]`;
  const parent: string = Object.getPrototypeOf(fn).name;
  return `[class ${fn.name || "(anonymous)"}${parent ? ` extends ${parent}` : ""}]`;
}

/** Leaves the stack out: its positions are those of the compiled program. */
function errorShape(error: Error, name: string, walk: Walk): Shape {
  const title = (error.name === "Error" ? name : String(error.name)) + (error.message ? `: ${error.message}` : "");
  const keys = enumerableKeys(error).filter((key) => key !== "name" && key !== "message" && key !== "stack");
  for (const key of ["cause", "errors"]) {
    if (Object.hasOwn(error, key) && !keys.includes(key)) keys.push(key);
  }
  return { head: walk.ancestors.length > 1 ? `[${title}]` : title, keys, bare: true };
}
