import { rankTools, type Candidate } from "./budget.js";
import { renderSection, type SectionOptions } from "./render.js";
import type { ProviderSpec, ToolSpec } from "./spec.js";
import { identifier, quote, wellFormed } from "./text.js";
import { checkNames, copySchema } from "./validate.js";

/** The tools and providers granted to a run. It never changes. */
export class Catalog {
  readonly tools: readonly ToolSpec[];
  readonly providers: readonly ProviderSpec[];
  readonly #byName = new Map<string, ToolSpec>();
  readonly #actions = new Map<string, ToolSpec>();
  #text: string | undefined;
  #digest: Promise<string> | undefined;
  #ranked: readonly Candidate[] | undefined;

  /** Checks names and schemas, and copies its arguments. Throws an `Error` that names the fault. */
  constructor(tools: readonly ToolSpec[] = [], providers: readonly ProviderSpec[] = []) {
    checkNames(tools, providers);
    this.tools = tools.map((tool) => copyTool(tool, `tool ${quote(tool.name)}`));
    this.providers = providers.map(({ name, description, actions }) => ({
      name,
      description: copyDescription(description, `provider ${quote(name)}`),
      actions: actions.map((action) => copyTool(action, `action ${quote(`${name}.${action.name}`)}`)),
    }));
    for (const tool of this.tools) this.#byName.set(tool.name, tool);
    for (const tool of this.tools) {
      const alias = identifier(tool.name);
      if (!this.#byName.has(alias)) this.#byName.set(alias, tool);
    }
    for (const { name, actions } of this.providers) {
      for (const action of actions) this.#actions.set(`${name}.${action.name}`, action);
    }
  }

  /** Finds a tool by its name or its identifier. An exact name wins a collision, and otherwise the earlier tool does. */
  tool(name: string): ToolSpec | undefined {
    return this.#byName.get(name);
  }

  /** Finds an action by "provider.action". */
  action(ref: string): ToolSpec | undefined {
    return this.#actions.get(ref);
  }

  /** The catalog as JSON. */
  text(): string {
    this.#text ??= `{"tools":${encodeTools(this.tools)},"providers":[${this.providers.map(encodeProvider).join(",")}]}`;
    return this.#text;
  }

  /** `text()` in UTF-8, which is what a node stores. */
  bytes(): Uint8Array {
    return new TextEncoder().encode(this.text());
  }

  /** The SHA-256 of `bytes()`, in hex. */
  digest(): Promise<string> {
    this.#digest ??= crypto.subtle
      .digest("SHA-256", new TextEncoder().encode(this.text()))
      .then((sum) => Array.from(new Uint8Array(sum), (byte) => byte.toString(16).padStart(2, "0")).join(""));
    return this.#digest;
  }

  /** The prompt section. The same catalog and options give the same text. */
  render(options: SectionOptions = {}): string {
    this.#ranked ??= rankTools(this.tools, (tool) => this.tool(identifier(tool.name)) === tool);
    return renderSection(this.#ranked, this.tools.length, this.providers, options);
  }
}

function copyTool(tool: ToolSpec, what: string): ToolSpec {
  return {
    name: tool.name,
    description: copyDescription(tool.description, what),
    inputSchema: copySchema(tool.inputSchema, `the input schema of ${what}`),
    outputSchema: copySchema(tool.outputSchema, `the output schema of ${what}`),
    repeatable: tool.repeatable === true,
    readAhead: tool.readAhead === true,
    idempotent: tool.idempotent === true,
    deferred: tool.deferred === true,
    pinned: tool.pinned === true,
  };
}

function copyDescription(description: unknown, what: string): string {
  const text = description ?? "";
  if (typeof text !== "string") throw new Error(`the description of ${what} must be a string`);
  return wellFormed(text);
}

function encodeProvider(provider: ProviderSpec): string {
  return `{${encodeHeading(provider)},"actions":${encodeTools(provider.actions)}}`;
}

function encodeTools(tools: readonly ToolSpec[]): string {
  const encoded = tools.map((tool) => {
    const fields = [encodeHeading(tool)];
    for (const key of ["inputSchema", "outputSchema"] as const) {
      if (tool[key] !== undefined) fields.push(`"${key}":${JSON.stringify(tool[key])}`);
    }
    if (tool.repeatable) fields.push(`"repeatable":true`);
    if (tool.readAhead) fields.push(`"readAhead":true`);
    if (tool.idempotent) fields.push(`"idempotent":true`);
    if (tool.deferred) fields.push(`"deferred":true`);
    if (tool.pinned) fields.push(`"pinned":true`);
    return `{${fields.join(",")}}`;
  });
  return `[${encoded.join(",")}]`;
}

// Go escapes these two characters in names and descriptions, but not in schemas. Doing likewise gives both SDKs one digest.
function encodeHeading({ name, description }: ToolSpec | ProviderSpec): string {
  const fields = JSON.stringify({ name, description: description || undefined }).slice(1, -1);
  return fields.replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}
