import { asObject, distinct, typeNames, variantsOf, type JsonObject } from "./value.js";

/** Leaves long patterns and large defaults out of a comment. */
const MAX_TAG_CHARS = 80;

/** The characters that end a `//` comment, and how a tag spells them. */
const LINE_END = /[\r\n\u2028\u2029]/g;
const LINE_END_ESCAPES: Record<string, string> = { "\r": "\\u000d", "\n": "\\u000a", "\u2028": "\\u2028", "\u2029": "\\u2029" };

/** The lines above a property: its description, then the constraints that its type cannot express. */
export function comment(property: JsonObject, withTags: boolean, charge: (text: string) => string): string[] {
  const description = typeof property.description === "string" ? charge(property.description) : "";
  const lines = description.split(LINE_END).map((line) => line.trim());
  if (withTags) {
    const tags = tagsOf(property).filter((tag) => charge(tag).length <= MAX_TAG_CHARS);
    lines.push(tags.join(" ").replace(LINE_END, (end) => LINE_END_ESCAPES[end] ?? end));
  }
  return lines.filter((line) => line !== "");
}

function tagsOf(property: JsonObject): string[] {
  const sources = constraintSources(property);
  const flag = (tag: string, holds: boolean): string[] => (holds ? [tag] : []);
  const bound = (keyword: string, tightest: (...limits: number[]) => number): string[] => {
    const limits = sources.map((source) => constraint(source, keyword)).filter((limit): limit is number => typeof limit === "number");
    return limits.length > 0 ? [`@${keyword} ${tightest(...limits)}`] : [];
  };
  const stated = (keyword: string): string[] =>
    sources.flatMap(({ [keyword]: value }) => (typeof value === "string" || typeof value === "number" ? [`@${keyword} ${value}`] : []));
  return distinct([
    ...flag("@integer", sources.some((source) => typeNames(source).includes("integer"))),
    ...bound("minimum", Math.max),
    ...bound("exclusiveMinimum", Math.max),
    ...bound("maximum", Math.min),
    ...bound("exclusiveMaximum", Math.min),
    ...stated("multipleOf"),
    ...bound("minLength", Math.max),
    ...bound("maxLength", Math.min),
    ...stated("pattern"),
    ...stated("format"),
    ...bound("minItems", Math.max),
    ...bound("maxItems", Math.min),
    ...flag("@uniqueItems", sources.some((source) => source.uniqueItems === true)),
    ...flag(`@default ${JSON.stringify(property.default)}`, (property.default ?? null) !== null),
    ...flag("@deprecated", property.deprecated === true),
  ]);
}

/** The property, and T too if the property is "T or null". */
function constraintSources(property: JsonObject): JsonObject[] {
  const others = (variantsOf(property) ?? []).map(asObject).filter((variant) => variant.type !== "null");
  return others.length === 1 ? [property, ...others] : [property];
}

/** Reads a bound. Draft 4 marks a bound as exclusive with a boolean beside it. */
function constraint(node: JsonObject, keyword: string): unknown {
  for (const [inclusive, exclusive] of [["minimum", "exclusiveMinimum"], ["maximum", "exclusiveMaximum"]] as const) {
    if (node[exclusive] !== true) continue;
    if (keyword === inclusive) return undefined;
    if (keyword === exclusive) return node[inclusive];
  }
  return node[keyword];
}

/** The comment above a member of a namespace. */
export function docComment(description: string): string {
  const text = description.trim().replaceAll("*/", "*\\/");
  if (text === "") return "";
  if (!text.includes("\n")) return `  /** ${text} */\n`;
  const lines = text.split(/\r?\n/).map((line) => (line === "" ? "   *\n" : `   * ${line}\n`));
  return `  /**\n${lines.join("")}   */\n`;
}
