/** A JSON object. Keys that come from a schema are read with `own`, since they may be named like inherited members. */
export type JsonObject = Readonly<Record<string, unknown>>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Anything that is no object counts as an empty one. */
export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function asList(value: unknown): readonly unknown[] | undefined {
  return Array.isArray(value) ? value : undefined;
}

export function own(node: JsonObject, key: string): unknown {
  return Object.hasOwn(node, key) ? node[key] : undefined;
}

export function distinct(items: readonly string[]): string[] {
  return [...new Set(items)];
}

export function variantsOf(node: JsonObject): readonly unknown[] | undefined {
  return asList(node.anyOf) ?? asList(node.oneOf);
}

export function requiredNames(node: JsonObject): string[] {
  return (asList(node.required) ?? []).filter((name): name is string => typeof name === "string");
}

/** The JSON types that a schema names or implies. */
export function typeNames(node: JsonObject): string[] {
  if ("type" in node) return (asList(node.type) ?? [node.type]).map((name) => (typeof name === "string" ? name : ""));
  if (["properties", "additionalProperties", "required"].some((keyword) => keyword in node)) return ["object"];
  return "items" in node || "prefixItems" in node ? ["array"] : ["unknown"];
}
