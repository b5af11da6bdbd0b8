import { Validator as SchemaValidator, type OutputUnit, type SchemaDraft } from "@cfworker/json-schema";
import type { Schema } from "../section/index.js";
import { isObject } from "../section/value.js";

/** Says what is wrong with some arguments, if anything. */
export type Validator = (args: object) => string | undefined;

const anyObject: Validator = () => undefined;

/** The library interprets a schema instead of generating code, which a Worker forbids. One that it cannot follow lets any object pass. */
export function compile(schema: Schema | null | undefined): Validator {
  if (schema === undefined || schema === null) return anyObject;
  let validator: SchemaValidator;
  try {
    validator = new SchemaValidator(plainCopy(schema, true) as object, draftOf(schema));
  } catch {
    return anyObject;
  }
  return (args) => {
    try {
      const { valid, errors } = validator.validate(plainCopy(args, false));
      return valid ? undefined : describe(errors);
    } catch (error) {
      // A stack that overflowed and a name that is no URI come from the arguments, and must not switch the check off.
      if (error instanceof RangeError) return "they are nested too deeply to be checked";
      return error instanceof URIError ? "a property's name is not valid Unicode" : undefined;
    }
  };
}

function draftOf(schema: Schema): SchemaDraft {
  const dialect = isObject(schema) ? String(schema.$schema) : "";
  if (dialect.includes("draft-04")) return "4";
  if (/draft-0[67]/.test(dialect)) return "7";
  return dialect.includes("2019-09") ? "2019-09" : "2020-12";
}

/**
 * The library looks properties up with `in`, so objects are copied without their prototype. It also enforces `format`,
 * which is only an annotation to JSON Schema and to the Go SDK, so that is left out of a schema.
 */
function plainCopy(value: unknown, isSchema: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => plainCopy(item, isSchema));
  if (!isObject(value)) return value;
  const copy = Object.create(null) as Record<string, unknown>;
  for (const [key, item] of Object.entries(value)) {
    if (isSchema && key === "format" && typeof item === "string") continue;
    copy[key] = plainCopy(item, isSchema && key !== "const" && key !== "enum");
  }
  return copy;
}

/** Errors run from the outermost schema inwards. The first that is no mere wrapper says the most. */
function describe(errors: readonly OutputUnit[]): string {
  const wrappers = ["properties", "items", "prefixItems", "allOf", "$ref", "patternProperties", "if"];
  const { instanceLocation = "#", error = "they do not fit the schema" } = errors.find(({ keyword }) => !wrappers.includes(keyword)) ?? errors[0] ?? {};
  const place = decodeURI(instanceLocation.slice(2));
  return place === "" ? error : `${place}: ${error}`;
}
