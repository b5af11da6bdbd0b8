import { asSchema, type FlexibleSchema } from "ai";
import { isStandardSchema, type StandardSchema } from "../host/standard-schema.js";
import type { Schema } from "../section/index.js";
import { asError } from "../stop.js";

/** The AI SDK's own reading of a schema, which also covers zod 3 and `jsonSchema()`. Without a parser, the host checks the JSON Schema. */
export async function inputSchemaOf(given: FlexibleSchema): Promise<Schema> {
  const { jsonSchema, validate } = asSchema(given);
  const declared = await jsonSchema;
  if (!validate) return declared;
  const parse: StandardSchema["~standard"]["validate"] = async (args) => {
    const parsed = await validate(args);
    return parsed.success ? { value: parsed.value } : { issues: issuesOf(parsed.error) };
  };
  return { "~standard": { vendor: "ai", validate: parse, jsonSchema: { input: () => declared, output: () => declared } } } satisfies StandardSchema;
}

/** zod's errors hold their issues, and the AI SDK gives those of other libraries as the cause. */
function issuesOf(error: Error & { issues?: unknown }): { message: string }[] {
  const issues = error.issues ?? error.cause;
  return Array.isArray(issues) ? issues : [{ message: asError(error).message }];
}

/** Every tool gets one, so that its value reaches the program as data. It only declares, so one that JSON Schema cannot express is left open. */
export async function outputSchemaOf(given: FlexibleSchema | undefined): Promise<Schema> {
  try {
    if (!given) return {};
    const converter = isStandardSchema(given) ? (given as StandardSchema)["~standard"].jsonSchema : undefined;
    return converter ? converter.output({ target: "draft-2020-12" }) : await asSchema(given).jsonSchema;
  } catch {
    return {};
  }
}
