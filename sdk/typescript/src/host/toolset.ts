import { Catalog, type Schema, type ToolSpec } from "../section/index.js";
import { isObject } from "../section/value.js";
import { quote } from "../wire/bytes.js";
import type { Setup } from "./config.js";
import type { Tool } from "./tool.js";
import { compile, type Validator } from "./validate.js";

/** A granted tool, with the declaration that it had when it was granted. */
export class Grant {
  readonly tool: Tool;
  readonly repeatable: boolean;
  readonly structured: boolean;
  readonly #schema: Schema | null | undefined;
  /** Compiled at the first call, since most tools of a large set get none. */
  #validator: Validator | undefined;

  constructor(tool: Tool, declared: ToolSpec) {
    if (typeof tool.run !== "function") throw new Error(`${quote(tool.name)} has no function to run`);
    if (tool.recover !== undefined && typeof tool.recover !== "function") throw new Error(`the recover of ${quote(tool.name)} must be a function`);
    for (const flag of ["repeatable", "deferred", "needsApproval", "checksArguments"] as const) {
      if (typeof (tool[flag] ?? false) !== "boolean") throw new Error(`the ${flag} of ${quote(tool.name)} must be true or false`);
    }
    this.tool = tool;
    this.repeatable = declared.repeatable === true;
    this.structured = declared.outputSchema !== undefined && declared.outputSchema !== null;
    this.#schema = tool.checksArguments ? undefined : declared.inputSchema;
  }

  /** Says what is wrong with a call's arguments, if anything. */
  problem(args: unknown): string | undefined {
    return isObject(args) ? (this.#validator ??= compile(this.#schema))(args) : "they must be an object";
  }
}

/**
 * What a run is granted: some tools, less those that the host's allowlist leaves out, and the host's providers. It
 * never changes. Making one costs time for each tool and using it does not, so keep it between runs.
 */
export class Toolset {
  /** @internal */
  readonly setup: Setup;
  /** @internal */
  readonly catalog: Catalog;
  readonly #tools = new Map<string, Grant>();
  readonly #actions = new Map<string, Grant>();
  #section: string | undefined;

  /** @internal */
  constructor(setup: Setup, tools: readonly Tool[]) {
    if (!Array.isArray(tools as unknown) || !tools.every((tool) => isObject(tool))) throw new Error("tools must be an array of {name, run}");
    const allowed = setup.allowlist && new Set(setup.allowlist);
    const granted = tools.filter(({ name }) => name !== setup.toolName && (allowed?.has(name) ?? true));
    this.setup = setup;
    this.catalog = new Catalog(granted, setup.providers);
    for (const tool of granted) this.#tools.set(tool.name, new Grant(tool, this.catalog.tool(tool.name) as ToolSpec));
    for (const { name, actions } of setup.providers) {
      for (const action of actions) {
        const ref = `${name}.${action.name}`;
        this.#actions.set(ref, new Grant(action, this.catalog.action(ref) as ToolSpec));
      }
    }
  }

  /** The prompt section that declares these tools. */
  section(): string {
    const { toolName, limits } = this.setup;
    const { sectionTokenBudget: tokenBudget, timeoutMs, maxResultChars } = limits;
    return (this.#section ??= this.catalog.render({ toolName, tokenBudget, timeoutMs, maxResultChars }));
  }

  /** @internal */
  grant(name: string, action: boolean): Grant | undefined {
    return (action ? this.#actions : this.#tools).get(name);
  }
}
