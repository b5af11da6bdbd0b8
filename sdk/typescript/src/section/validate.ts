import type { ProviderSpec, Schema, ToolSpec } from "./spec.js";
import { quote } from "./text.js";
import { isObject } from "./value.js";

const MAX_TOOL_NAME_CHARS = 256;
const PROVIDER_PATTERN = /^[a-z][a-z0-9_]{0,63}$/;
const ACTION_PATTERN = /^[A-Za-z_$][\w$]{0,127}$/;

/** These cannot name a variable in the body of a strict async function. */
const RESERVED_WORDS = `arguments await break case catch class const continue debugger default
  delete do else enum export extends false finally for function if implements import in instanceof interface
  let new null package private protected public return static super switch this throw true try typeof var
  void while with yield`.split(/\s+/);

/** The names in a program's global scope that PROVIDER_PATTERN admits. */
const PROGRAM_GLOBALS = `atob btoa console constructor crypto escape eval fabric performance print
  require tools undefined unescape`.split(/\s+/);

export function checkNames(tools: readonly ToolSpec[], providers: readonly ProviderSpec[]): void {
  const toolNames = new Set<string>();
  for (const [i, { name }] of tools.entries()) {
    if (typeof name !== "string" || name === "") throw new Error(`tool ${i + 1} has no name`);
    if (name.length > MAX_TOOL_NAME_CHARS) {
      throw new Error(`tool ${i + 1} has a name of ${name.length} characters; the limit is ${MAX_TOOL_NAME_CHARS}`);
    }
    if (/[\p{Control}\p{Surrogate}]/u.test(name)) {
      throw new Error(`tool ${i + 1} has a name with a control character or invalid Unicode`);
    }
    claim(toolNames, "tool", name);
  }
  const providerNames = new Set<string>();
  for (const provider of providers) {
    checkProvider(provider);
    claim(providerNames, "provider", provider.name);
  }
}

function checkProvider(provider: ProviderSpec): void {
  const name = nameOf(provider);
  if (!PROVIDER_PATTERN.test(name)) throw new Error(`provider name ${quote(name)} must match ${PROVIDER_PATTERN.source}`);
  if (RESERVED_WORDS.includes(name)) throw new Error(`provider name ${quote(name)} is a reserved word; choose another`);
  if (PROGRAM_GLOBALS.includes(name)) {
    throw new Error(`provider name ${quote(name)} would shadow a program's global; choose another`);
  }
  if (!Array.isArray(provider.actions)) throw new Error(`the actions of provider ${quote(name)} must be an array`);
  const refs = new Set<string>();
  for (const action of provider.actions.map(nameOf)) {
    if (!ACTION_PATTERN.test(action)) {
      throw new Error(`action name ${quote(action)} of provider ${quote(name)} must match ${ACTION_PATTERN.source}`);
    }
    claim(refs, "action", `${name}.${action}`);
  }
}

function nameOf(spec: { readonly name: unknown }): string {
  return typeof spec.name === "string" ? spec.name : "";
}

function claim(taken: Set<string>, kind: string, name: string): void {
  if (taken.has(name)) throw new Error(`${kind} ${quote(name)} is listed twice; give each ${kind} its own name`);
  taken.add(name);
}

/** Returns the schema as a node will read it: plain JSON with no lone surrogates. */
export function copySchema(schema: Schema | null | undefined, what: string): Schema | null | undefined {
  if (schema === undefined) return undefined;
  let copy: unknown;
  try {
    // JSON.stringify escapes a surrogate only if it is alone. Escaped backslashes are matched to step over them.
    const text = JSON.stringify(schema) ?? "0";
    copy = JSON.parse(text.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (escape) => (escape === "\\\\" ? escape : "\ufffd")));
  } catch (cause) {
    throw new Error(`${what} is not JSON: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }
  if (copy === null || typeof copy === "boolean" || isObject(copy)) return copy;
  throw new Error(`${what} must be an object or a boolean`);
}
