// Real tools' schemas mix drafts, OpenAPI and plain mistakes, and a validator that met those would refuse every call. So it is
// given only the part that can be followed, as draft 2020-12, and the rest is left to the tool. host/schema.go does the same.
import { isObject } from "../section/value.js";

export type SchemaObject = Record<string, unknown>;

/** Under these, a looser part makes a stricter whole. */
const REVERSING_KEYWORDS = ["not", "if", "then", "else", "maxContains", "unevaluatedItems", "unevaluatedProperties"];
/** Matches a pattern with an escape that is ASCII in JavaScript and Go, but not in Python or .NET. */
const WORD_OR_DIGIT = /(^|[^\\])(\\\\)*\\[wWdDbB]/;
const JSON_TYPES: readonly unknown[] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/** Says where a subschema stands. */
interface Place {
  /** It applies to a part of the value, so a reference from it cannot loop. */
  readonly nested?: boolean;
  /** An inner $id has changed what its references mean. */
  readonly rebased?: boolean;
}

/** A schema that takes every value that the given one does. Its references all point into its own $defs, and none loops. */
export function checkablePart(document: unknown): SchemaObject {
  const first = new Reducer(document, false);
  return { $ref: "#/$defs/0", $defs: (first.lost ? new Reducer(document, true) : first).defs };
}

class Reducer {
  /** Holds null for a definition that is being made. */
  readonly defs: Record<number, SchemaObject | null> = {};
  /** Set once a rule has been left out. The second pass is then lossy, and leaves out the reversing keywords too. */
  lost = false;
  readonly #lossy: boolean;
  readonly #document: unknown;
  /** Set for drafts in which keywords beside a $ref mean nothing. */
  readonly #refStandsAlone: boolean;
  readonly #names = new Map([["#", 0]]);

  constructor(document: unknown, lossy: boolean) {
    this.#document = document;
    this.#lossy = lossy;
    this.#refStandsAlone = isObject(document) && typeof document.$schema === "string" && document.$schema.includes("draft-0");
    for (const ref of this.#names.keys()) this.#define(ref);
  }

  #name(ref: string): number {
    if (!this.#names.has(ref)) this.#names.set(ref, this.#names.size);
    return this.#names.get(ref) as number;
  }

  /** Returns false for a reference that leads back to itself. */
  #define(ref: string): boolean {
    const name = this.#name(ref);
    if (name in this.defs) return this.defs[name] !== null;
    this.defs[name] = null;
    const target = lookUp(this.#document, ref);
    this.defs[name] = this.#schema(ref === "#" && isObject(target) ? { ...target, $id: undefined } : target, {});
    return true;
  }

  #schema(node: unknown, place: Place): SchemaObject {
    if (node === false) return { not: {} };
    if (!isObject(node)) {
      this.lost ||= node !== true;
      return {};
    }
    const at = typeof node.$id === "string" ? { ...place, rebased: true } : place;
    this.lost ||= node.nullable === true;
    const given = modernized(node, this.#refStandsAlone);

    const kept: SchemaObject = {};
    const all: SchemaObject[] = [];
    for (const [keyword, rule] of Object.entries(given)) {
      if (/^dependen(cies|tRequired|tSchemas)$/.test(keyword)) all.push(...this.#dependencies(rule, at));
      else if (keyword === "anyOf" && isOptional(rule)) all.push(unlessNull(this.#schema(rule[0], at))); // Its fault can then be named.
      else if (keyword === "pattern" && typeof rule === "string" && WORD_OR_DIGIT.test(rule) && compiles(rule)) all.push(this.#ifAscii(rule));
      else if (keyword === "allOf") all.push(...(this.#schemas(rule, at) ?? []));
      else if (keyword === "oneOf" && this.#lossy) all.push({ anyOf: this.#schemas(rule, at) });
      else if (!(this.#lossy && REVERSING_KEYWORDS.includes(keyword))) {
        const followed = this.#rule(keyword, rule, at);
        if (followed !== undefined) kept[keyword] = followed;
      }
    }
    if (all.length > 0) kept.allOf = all;
    if (given.patternProperties != null && !kept.patternProperties) delete kept.additionalProperties;
    return node.nullable === true ? unlessNull(kept) : kept;
  }

  /** One keyword's rule, if it can be followed. */
  #rule(keyword: string, rule: unknown, at: Place): unknown {
    const inside = { ...at, nested: true };
    const only = (follows: boolean, value = rule): unknown => (follows ? value : void (this.lost = true));
    const list = Array.isArray(rule) ? (rule as unknown[]) : [];
    switch (keyword) {
      case "not": case "if": case "then": case "else":
        return this.#schema(rule, at);
      case "additionalProperties": case "contains": case "items": case "propertyNames": case "unevaluatedItems": case "unevaluatedProperties":
        return this.#schema(rule, inside);
      case "anyOf": case "oneOf": case "prefixItems":
        return only(list.length > 0, this.#schemas(rule, keyword === "prefixItems" ? inside : at));
      case "properties": case "patternProperties": {
        if (!isObject(rule)) return only(false);
        const kept = Object.fromEntries(Object.entries(rule).map(([name, node]) => [name, this.#schema(node, inside)]));
        return only(keyword === "properties" || Object.keys(rule).every((name) => compiles(name) && !WORD_OR_DIGIT.test(name)), kept);
      }
      case "$ref": {
        const follows = typeof rule === "string" && !at.rebased && lookUp(this.#document, rule) != null && (at.nested || this.#define(rule));
        return follows ? `#/$defs/${this.#name(rule)}` : only(false);
      }
      case "type":
        return only(JSON_TYPES.includes(rule) || (list.length > 0 && list.every((name) => JSON_TYPES.includes(name))));
      case "required":
        return only(Array.isArray(rule) && list.every((name) => typeof name === "string"));
      case "pattern":
        return only(typeof rule === "string" && compiles(rule));
      case "const":
        return rule;
      case "enum":
        return only(list.length > 0);
      case "uniqueItems":
        return only(typeof rule === "boolean");
      case "minimum": case "maximum": case "exclusiveMinimum": case "exclusiveMaximum":
        return only(typeof rule === "number");
      case "multipleOf":
        return only(typeof rule === "number" && rule > 0);
      case "minLength": case "maxLength": case "minItems": case "maxItems": case "minProperties": case "maxProperties": case "minContains": case "maxContains":
        return only(Number.isInteger(rule) && (rule as number) >= 0);
      case "format": case "$dynamicRef": case "$recursiveRef":
        return only(false);
      default: // An annotation.
        return undefined;
    }
  }

  /** Tools' languages read such a pattern alike only for ASCII text. */
  #ifAscii(pattern: string): SchemaObject {
    this.lost = true;
    return { if: { pattern: "[^\\x00-\\x7f]" }, else: { pattern } };
  }

  #schemas(rule: unknown, at: Place): SchemaObject[] | undefined {
    return Array.isArray(rule) && rule.length > 0 ? rule.map((node) => this.#schema(node, at)) : undefined;
  }

  /** A condition for each property that others depend on. */
  #dependencies(rule: unknown, at: Place): SchemaObject[] {
    return Object.entries(isObject(rule) ? rule : {}).map(([name, needs]) => ({
      if: { not: { type: "object", required: [name] } },
      else: this.#schema(Array.isArray(needs) ? { required: needs } : needs, at),
    }));
  }
}

/** Respells the keywords of earlier drafts. */
function modernized(given: SchemaObject, refStandsAlone: boolean): SchemaObject {
  if (refStandsAlone && "$ref" in given) return { $ref: given.$ref };
  const schema = Array.isArray(given.items) ? { ...given, prefixItems: given.items, items: given.additionalItems ?? true } : { ...given };
  for (const [bound, exclusive] of [["minimum", "exclusiveMinimum"], ["maximum", "exclusiveMaximum"]] as const) {
    if (given[exclusive] !== true) continue;
    Object.assign(schema, { [exclusive]: given[bound] });
    Reflect.deleteProperty(schema, bound);
  }
  return schema;
}

/** Whether an anyOf is "this, or null". */
function isOptional(rule: unknown): rule is [unknown, unknown] {
  return Array.isArray(rule) && rule.length === 2 && JSON.stringify(rule[1]) === '{"type":"null"}';
}

function unlessNull(schema: SchemaObject): SchemaObject {
  return { if: { type: "null" }, else: schema };
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/** The steps of a JSON pointer that starts with "#". */
export function stepsOf(pointer: string): string[] {
  return decodeURIComponent(pointer).split("/").slice(1).map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function stepInto(node: unknown, step: string): unknown {
  return typeof node === "object" && node !== null && Object.hasOwn(node, step) ? (node as SchemaObject)[step] : undefined;
}

/** Follows a reference, if it is a JSON pointer into the document. */
export function lookUp(document: unknown, ref: string): unknown {
  try {
    return /^#(\/|$)/.test(ref) ? stepsOf(ref).reduce(stepInto, document) : undefined;
  } catch {
    return undefined; // Its escapes are malformed.
  }
}
