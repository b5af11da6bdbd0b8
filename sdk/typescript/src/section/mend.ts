import { asList, asObject, requiredNames, typeNames, variantsOf, type JsonObject } from "./value.js";

/** These give a schema a type without help from another schema. */
const OWN_KEYWORDS = ["type", "properties", "required", "additionalProperties", "items", "prefixItems"];

/** Rewrites a schema whose type would mislead a model or fail to compile. It looks at one level only. */
export function mend(node: JsonObject): JsonObject {
  if (asList(node.enum) || "const" in node) return node;
  const parts = composedParts(node);
  if (parts.length > 0) return mendComposition(node, parts);
  const names = typeNames(node);
  if (hasProperties(node) && hasShape(node.additionalProperties) && names.includes("object")) {
    return splitIndexSignature(node, names);
  }
  const prefix = asList(node.prefixItems) ?? [];
  return prefix.length > 0 ? mendTuple(node, prefix) : node;
}

/** The other schemas that a node demands, of which a type would show only the first kind. */
function composedParts(node: JsonObject): JsonObject[] {
  const lists = ["anyOf", "oneOf", "allOf"].filter((keyword) => asList(node[keyword]));
  return (typeof node.$ref === "string" ? ["$ref", ...lists] : lists).map((keyword) => pick(node, [keyword]));
}

/** Keeps $ref, anyOf, oneOf and allOf from hiding each other, or what stands beside them. */
function mendComposition(node: JsonObject, parts: readonly JsonObject[]): JsonObject {
  const own = pick(node, OWN_KEYWORDS);
  const showsOwn = hasProperties(own) || hasShape(own.items);
  if (!showsOwn && parts.length === 1) return parts.every(onlyConstrains) ? own : node;
  const shown = parts.flatMap((part): unknown[] => {
    const variants = variantsOf(part);
    return variants ? [{ anyOf: variants.map(showRequired) }] : (asList(part.allOf)?.map(showRequired) ?? [part]);
  });
  return { allOf: showsOwn ? [own, ...shown] : shown };
}

/** Reports a part with no type to show, such as a choice between two formats. */
function onlyConstrains(part: JsonObject): boolean {
  const shapeless = (schema: unknown): boolean => !hasShape(schema) && schema !== false;
  return variantsOf(part)?.some(shapeless) ?? asList(part.allOf)?.every(shapeless) ?? false;
}

/** Turns `{"required":["id"]}` into `{ id: unknown; }`, so that "id or email" can be read from a union. */
function showRequired(schema: unknown): unknown {
  const node = asObject(schema);
  const required = requiredNames(node);
  if (required.length === 0 || composedParts(node).length > 0) return schema;
  return { ...node, properties: { ...Object.fromEntries(required.map((name) => [name, true])), ...asObject(node.properties) } };
}

/** TypeScript demands that named properties fit the index signature beside them, so that moves to an object of its own. */
function splitIndexSignature(node: JsonObject, names: readonly string[]): JsonObject {
  const both = { allOf: [pick(node, ["properties", "required"]), pick(node, ["additionalProperties"])] };
  const others = names.filter((name) => name !== "object");
  return others.length === 0 ? both : { anyOf: [both, { ...pick(node, OWN_KEYWORDS), type: others }] };
}

/** Keeps items from hiding prefixItems. */
function mendTuple(node: JsonObject, prefix: readonly unknown[]): JsonObject {
  const { items, ...tuple } = pick(node, OWN_KEYWORDS);
  if (items === undefined || asList(items)) return node;
  return items === false ? tuple : { ...tuple, items: { anyOf: [...prefix, items] } };
}

function hasProperties(node: JsonObject): boolean {
  return Object.keys(asObject(node.properties)).length > 0;
}

function hasShape(schema: unknown): boolean {
  const node = asObject(schema);
  return [...OWN_KEYWORDS, "const", "enum"].some((keyword) => keyword in node) || composedParts(node).length > 0;
}

function pick(node: JsonObject, keywords: readonly string[]): JsonObject {
  return Object.fromEntries(keywords.filter((keyword) => keyword in node).map((keyword) => [keyword, node[keyword]]));
}
