import { docComment } from "./comments.js";
import type { ProviderSpec, ToolSpec } from "./spec.js";
import { identifier, quote } from "./text.js";
import { MAX_TYPE_WORK, typeOf, type Style } from "./types.js";

const MAX_DECLARED_INPUT_CHARS = 16_000;

// Styles to try, most detailed first.
const INPUT_STYLES: readonly Style[] = [
  { maxChars: MAX_DECLARED_INPUT_CHARS, tags: true },
  { maxChars: MAX_DECLARED_INPUT_CHARS, tags: false },
];
const FULL_STYLES: readonly Style[] = [{ maxChars: MAX_TYPE_WORK, tags: true }];

/** A tool goes by its quoted name if its identifier calls another tool, or would blank out its letters. */
export function toolKey({ name }: ToolSpec, ownsIdentifier: boolean): string {
  return ownsIdentifier && !/\P{ASCII}/u.test(name) ? methodKey(identifier(name)) : quote(name);
}

/** A tool's member of `tools`. */
export function declareTool(tool: ToolSpec, key: string): string {
  return member(tool, key, INPUT_STYLES);
}

/** Declares the given members of `tools`, and then each provider. */
export function declarations(tools: readonly string[], providers: readonly ProviderSpec[]): string {
  const namespaces = providers.map(({ name, actions }) => ({
    name,
    members: actions.map((action) => member(action, methodKey(action.name), FULL_STYLES)),
  }));
  return [{ name: "tools", members: tools }, ...namespaces]
    .filter(({ members }) => members.length > 0)
    .map(({ name, members }) => `declare const ${name}: {\n${members.join("\n")}\n};`)
    .join("\n\n");
}

/** Quotes `new`, which would otherwise declare a constructor. */
function methodKey(name: string): string {
  return name === "new" ? quote(name) : name;
}

function member(tool: ToolSpec, key: string, inputStyles: readonly Style[]): string {
  const input = typeOf(tool.inputSchema, inputStyles);
  const output = typeOf(tool.outputSchema, FULL_STYLES);
  return `${docComment(tool.description ?? "")}  ${key}(args: ${input}): Promise<${output}>;`;
}
