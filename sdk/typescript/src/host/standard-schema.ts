// Schemas of zod, Valibot, ArkType and any other library that follows https://standardschema.dev.
import type { Schema } from "../section/index.js";
import { isObject } from "../section/value.js";
import { asError } from "../stop.js";
import { listProblems } from "./validate.js";

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Parsed<A> = { readonly value: A; readonly issues?: undefined } | { readonly issues: readonly Issue[] };
type Converter = (options: { readonly target: "draft-2020-12" }) => object;

/** A schema with a parser of its own, which gives an `A`. */
export interface StandardSchema<A = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Parsed<A> | Promise<Parsed<A>>;
    readonly jsonSchema?: { readonly input: Converter; readonly output: Converter } | undefined;
  };
}

export function isStandardSchema(schema: unknown): schema is StandardSchema {
  if ((typeof schema !== "function" && !isObject(schema)) || !("~standard" in schema)) return false;
  // What z.toJSONSchema() returns is a JSON Schema, although it hides that property.
  return Object.getPrototypeOf(schema) !== Object.prototype || Object.keys(schema).includes("~standard");
}

const ADVICE: Readonly<Record<string, string>> = {
  zod: 'import it from "zod" 4.2 or later, and not from "zod/mini" or "zod/v3"',
  valibot: 'wrap it in toStandardJsonSchema() from "@valibot/to-json-schema"',
  arktype: "use ArkType 2.1.28 or later",
};
const WAY_OUT = "give a JSON Schema, and parse in run";

/** The JSON Schema that declares a schema of either kind. It throws if there is none. */
export function jsonSchemaOf(schema: Schema | null | undefined, side: "input" | "output", what: string): Schema | null | undefined {
  if (!isStandardSchema(schema)) {
    // As JSON, such a part would be its library's internals, and would check nothing.
    const parts = isObject(schema) ? [schema, schema.properties].filter(isObject).flatMap(Object.values) : [];
    if (parts.some(isStandardSchema)) throw new Error(`${what} is a plain object of schemas; make one schema of them, as z.object() does`);
    return schema;
  }
  const { vendor, jsonSchema } = schema["~standard"];
  if (!jsonSchema) throw new Error(`${what} gives no JSON Schema to show the model; ${Object.hasOwn(ADVICE, vendor) ? ADVICE[vendor] : WAY_OUT}`);
  try {
    return jsonSchema[side]({ target: "draft-2020-12" });
  } catch (cause) {
    throw new Error(`${what} gives no JSON Schema to show the model (${asError(cause).message}); use only what JSON can hold, or ${WAY_OUT}`, { cause });
  }
}

/** Runs a schema's parser, and gives its value or says what is wrong. */
export async function parseWith(schema: StandardSchema, args: object): Promise<{ args?: unknown; problem?: string }> {
  const parsed = await schema["~standard"].validate(args);
  if (!parsed.issues) return { args: parsed.value };
  // Array.from, since ArkType's lists are subclasses with methods of their own.
  const lines = Array.from(parsed.issues, ({ message, path = [] }) => {
    const place = Array.from(path, (step) => String(typeof step === "object" ? step.key : step)).join(".");
    return place === "" ? message : `${place}: ${message}`;
  });
  return { problem: listProblems(lines) };
}
