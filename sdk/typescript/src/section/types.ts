import { comment } from "./comments.js";
import { mend } from "./mend.js";
import { propertyKey } from "./text.js";
import { asList, asObject, distinct, isObject, own, requiredNames, typeNames, variantsOf, type JsonObject } from "./value.js";

const UNKNOWN = "unknown";

/** Bounds the characters handled while writing one type, those written again at each level of nesting included. */
export const MAX_TYPE_WORK = 1 << 22;

// These keep recursive and shared definitions from blowing up. Whatever lies past them is unknown.
const MAX_SCHEMA_DEPTH = 64;
const MAX_DECLARED_REFS = 32;

/** One way to write a schema as a TypeScript type. */
export interface Style {
  /** A longer type is given up for the next style. */
  readonly maxChars: number;
  readonly tags: boolean;
}

/** Writes a schema in the first style that fits. */
export function typeOf(schema: unknown, styles: readonly Style[]): string {
  for (const style of styles) {
    const writer = new TypeWriter(schema, style);
    const text = writer.write(schema);
    if (writer.work <= MAX_TYPE_WORK && text.length <= style.maxChars) return text;
  }
  return UNKNOWN;
}

class TypeWriter {
  work = 0;
  readonly #root: unknown;
  readonly #style: Style;
  readonly #openRefs: string[] = [];
  #refs = 0;
  #depth = 0;

  constructor(root: unknown, style: Style) {
    this.#root = root;
    this.#style = style;
  }

  readonly write = (schema: unknown): string => {
    if (!isObject(schema) || this.#depth >= MAX_SCHEMA_DEPTH || this.work > MAX_TYPE_WORK) {
      return this.#charge(schema === false ? "never" : UNKNOWN);
    }
    this.#depth++;
    const text = this.#writeNode(mend(schema));
    this.#depth--;
    return this.#charge(text);
  };

  readonly #charge = (text: string): string => {
    this.work += text.length;
    return text;
  };

  #writeNode(node: JsonObject): string {
    if (typeof node.$ref === "string") return this.#writeRef(node.$ref);
    if ("const" in node) return JSON.stringify(node.const);
    const values = asList(node.enum);
    if (values) return union(values.map((value) => this.#charge(JSON.stringify(value))));
    const variants = variantsOf(node);
    if (variants) return union(variants.map(this.write));
    const parts = asList(node.allOf);
    if (parts) return intersection(parts.map(this.write));
    // A repeated name is written once, or nesting would double the work at each level.
    return union(distinct(typeNames(node)).map((name) => this.#writeNamed(name, node)));
  }

  #writeNamed(name: string, node: JsonObject): string {
    if (name === "array") return this.#writeArray(node);
    if (name === "object") return this.#writeObject(node);
    if (name === "integer") return "number";
    return ["string", "number", "boolean", "null"].includes(name) ? name : UNKNOWN;
  }

  #writeRef(ref: string): string {
    if (this.#refs >= MAX_DECLARED_REFS || this.#openRefs.includes(ref)) return UNKNOWN;
    const target = resolve(this.#charge(ref), this.#root);
    if (!isObject(target) && typeof target !== "boolean") return UNKNOWN;
    this.#refs++;
    this.#openRefs.push(ref);
    const text = this.write(target);
    this.#openRefs.pop();
    return text;
  }

  #writeArray(node: JsonObject): string {
    if ("items" in node && !asList(node.items)) return `Array<${this.write(node.items)}>`;
    const tuple = asList(node.prefixItems) ?? asList(node.items) ?? [];
    return tuple.length === 0 ? "unknown[]" : `[${tuple.map(this.write).join(", ")}]`;
  }

  /** Uses one line, unless a property has a comment. */
  #writeObject(node: JsonObject): string {
    const properties = asObject(node.properties);
    const names = requiredNames(node);
    const required = new Set(names);
    this.work += names.length;
    let lines: string[] = [];
    let commented = false;
    for (const name of Object.keys(properties).sort()) {
      for (const line of comment(asObject(properties[name]), this.#style.tags, this.#charge)) {
        lines.push(`// ${line}`);
        commented = true;
      }
      lines.push(`${propertyKey(name)}${required.has(name) ? ":" : "?:"} ${this.write(properties[name])};`);
    }
    if (commented) lines = lines.map((line) => line.replaceAll("\n", "\n  "));
    const rest = node.additionalProperties;
    if (rest === undefined ? lines.length === 0 : rest !== false) lines.push(`[key: string]: ${this.write(rest)};`);
    if (lines.length === 0) return "{}";
    return commented ? `{\n  ${lines.join("\n  ")}\n}` : `{ ${lines.join(" ")} }`;
  }
}

/** Follows a JSON Pointer within the schema. Anything else leads to undefined. */
function resolve(ref: string, root: unknown): unknown {
  const [base, ...steps] = ref.split("/");
  if (base !== "#") return undefined;
  try {
    return steps
      .filter((step) => step !== "")
      .map((step) => decodeURIComponent(step).replace(/~[01]/g, (escape) => (escape === "~0" ? "~" : "/")))
      .reduce((at: unknown, key) => own(asObject(at), key), root);
  } catch {
    return undefined; // A malformed percent escape.
  }
}

function union(types: readonly string[]): string {
  return types.includes(UNKNOWN) ? UNKNOWN : distinct(types).join(" | ") || "never";
}

function intersection(types: readonly string[]): string {
  const parts = types.filter((part) => part !== UNKNOWN);
  return parts.map((part) => (part.includes(" | ") ? `(${part})` : part)).join(" & ") || UNKNOWN;
}
