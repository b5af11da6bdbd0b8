import { Validator as SchemaValidator, type OutputUnit } from "@cfworker/json-schema";
import type { Schema } from "../section/index.js";
import { isObject } from "../section/value.js";
import { clippedJson } from "../wire/bytes.js";
import { withNumbers } from "../wire/integers.js";
import { checkablePart, lookUp, stepInto, stepsOf, type SchemaObject } from "./schema.js";

const MAX_LISTED_PROBLEMS = 3;
const MAX_QUOTED_CHARS = 120;
/** Their errors only say that a part has some. */
const WRAPPERS = /^(\$ref|allOf|if|propertyNames|(prefixI|unevaluatedI|i)tems|(additionalP|patternP|unevaluatedP|p)roperties)$/;

/** Says what is wrong with some arguments, if anything. */
export type Validator = (args: object) => string | undefined;

/** One broken rule. */
interface Fault {
  readonly path: string;
  readonly keyword: string;
  readonly sentence: string;
}

const anyObject: Validator = () => undefined;

/** The library interprets a schema instead of generating code, which a Worker forbids. */
export function compile(schema: Schema | null | undefined): Validator {
  if (schema === undefined || schema === null) return anyObject;
  let document: SchemaObject, quick: SchemaValidator, thorough: SchemaValidator;
  try {
    document = checkablePart(schema);
    [quick, thorough] = [new SchemaValidator(document, "2020-12", true), new SchemaValidator(document, "2020-12", false)];
  } catch {
    return anyObject;
  }
  return (exact) => {
    try {
      const args = withNumbers(exact);
      return quick.validate(args).valid ? undefined : describe(thorough.validate(args).errors.flatMap((error) => faultsOf(error, document, args)));
    } catch (error) {
      // A stack that overflowed and a name that is no URI come from the arguments, and must not switch the check off.
      if (error instanceof RangeError) return "they are nested too deeply to be checked";
      if (error instanceof URIError) return "a property's name is not valid Unicode";
      throw error;
    }
  };
}

/** Joins the first few of a list of problems. */
export function listProblems(sentences: readonly string[]): string {
  const more = sentences.length - MAX_LISTED_PROBLEMS;
  return sentences.slice(0, MAX_LISTED_PROBLEMS).join("; ") + (more > 0 ? `; and ${more} more` : "");
}

/** Names one fault for each value. Going backwards through the keywords puts "type" early. */
function describe(faults: Fault[]): string {
  const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);
  faults.sort((a, b) => compare(a.path, b.path) || compare(b.keyword, a.keyword));
  return listProblems(faults.filter(({ path }, i) => path !== faults[i - 1]?.path).map(({ sentence }) => sentence));
}

function faultsOf({ keyword, keywordLocation, instanceLocation }: OutputUnit, document: SchemaObject, args: object): Fault[] {
  const keywords = keywordLocation.replace(/\/(patternP|p)roperties\/[^/]*/g, "");
  const [, within] = /\/(anyOf|oneOf|contains|propertyNames)\//.exec(keywords) ?? [];
  if (WRAPPERS.test(keyword) || (within && within !== "propertyNames")) return [];

  const steps = stepsOf(instanceLocation);
  const [path, value] = [steps.join("."), steps.reduce(stepInto, args)];
  if (within) return [{ path, keyword: within, sentence: `the name ${quoted(steps.at(-1))} breaks the rule "propertyNames"` }];
  const rule = stepsOf(keywordLocation).reduce((node: unknown, step) => {
    const next = stepInto(node, step);
    return step === "$ref" && typeof next === "string" ? lookUp(document, next) : next;
  }, document);

  if (keyword === "required") {
    const missing = (rule as string[]).filter((name) => stepInto(value, name) === undefined).map((name) => [...steps, name].join("."));
    return missing.map((path) => ({ path, keyword, sentence: `${path} is missing` }));
  }
  if (keyword === "not" && path !== "" && Object.keys(rule as object).length === 0) return [{ path, keyword, sentence: `${path} is not allowed` }];
  const broken = quoted(keyword) + (["not", "anyOf", "oneOf", "contains"].includes(keyword) ? "" : `: ${quoted(rule)}`);
  return [{ path, keyword, sentence: path === "" ? `they break the rule ${broken}` : `${path} is ${described(value)}, which breaks the rule ${broken}` }];
}

function described(value: unknown): string {
  if (Array.isArray(value)) return `an array of length ${value.length}`;
  return isObject(value) ? "an object" : quoted(value);
}

function quoted(value: unknown): string {
  return clippedJson(value, MAX_QUOTED_CHARS);
}
