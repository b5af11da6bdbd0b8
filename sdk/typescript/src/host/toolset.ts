import { Catalog, type Schema, type ToolSpec } from "../section/index.js";
import { isObject } from "../section/value.js";
import { quote } from "../wire/bytes.js";
import { capsNotice, checkCapNames, checkedCaps, type Cap } from "./caps.js";
import { Refusal } from "./errors.js";
import { isStandardSchema, jsonSchemaOf, parseWith, type StandardSchema } from "./standard-schema.js";
import type { Provider, Tool } from "./tool.js";
import { compile, type Validator } from "./validate.js";

/** A problem may quote a name from the arguments, which can be of any length. */
const MAX_PROBLEM_CHARS = 600;

/** The part of a host's configuration that its Toolsets follow. */
export interface ToolsetSetup {
  readonly toolName: string;
  readonly offerContinues: boolean;
  readonly maxWaitMs: number | undefined;
  readonly allowlist: readonly string[] | undefined;
  readonly providers: readonly Provider[];
  readonly caps: readonly Cap[];
  readonly limits: { readonly sectionTokenBudget: number; readonly timeoutMs: number; readonly maxResultChars: number };
}

/** A granted tool, with the declaration that it had when it was granted. */
export class Grant {
  readonly tool: Tool;
  readonly repeatable: boolean;
  readonly readAhead: boolean;
  readonly structured: boolean;
  readonly #schema: Schema | null | undefined;
  readonly #parser: StandardSchema | undefined;
  /** Compiled at the first call, since most tools of a large set get none. */
  #validator: Validator | undefined;

  constructor(tool: Tool, declared: ToolSpec) {
    if (typeof tool.run !== "function") throw new Error(`${quote(tool.name)} has no function to run`);
    if (tool.recover !== undefined && typeof tool.recover !== "function") throw new Error(`the recover of ${quote(tool.name)} must be a function`);
    for (const flag of ["repeatable", "readAhead", "idempotent", "deferred", "pinned", "needsApproval", "checksArguments"] as const) {
      if (typeof (tool[flag] ?? false) !== "boolean") throw new Error(`the ${flag} of ${quote(tool.name)} must be true or false`);
    }
    if (tool.readAhead && tool.needsApproval) throw new Error(`${quote(tool.name)} needs approval, so it cannot be read ahead`);
    this.tool = tool;
    this.repeatable = declared.repeatable === true;
    this.readAhead = declared.readAhead === true;
    this.structured = declared.outputSchema !== undefined && declared.outputSchema !== null;
    this.#schema = tool.checksArguments ? undefined : declared.inputSchema;
    this.#parser = !tool.checksArguments && isStandardSchema(tool.inputSchema) ? tool.inputSchema : undefined;
  }

  /** Gives the arguments that `run` gets, or throws a Refusal that says what is wrong with them. */
  async parse(name: string, args: unknown): Promise<unknown> {
    if (!isObject(args)) throw invalidArguments(name, "they must be an object");
    const parsed = this.#parser ? await parseWith(this.#parser, args) : { args, problem: (this.#validator ??= compile(this.#schema))(args) };
    if (parsed.problem !== undefined) throw invalidArguments(name, parsed.problem);
    return parsed.args;
  }
}

function invalidArguments(name: string, problem: string): Refusal {
  const half = MAX_PROBLEM_CHARS / 2;
  return new Refusal(`Invalid arguments for ${name}: ${problem.length <= MAX_PROBLEM_CHARS ? problem : `${problem.slice(0, half)}…${problem.slice(-half)}`}`);
}

/** Fields are read one by one, since a tool may be an instance of a class. */
function declarationOf({ name, description, repeatable, readAhead, idempotent, deferred, pinned, inputSchema, outputSchema }: Tool, what: string): ToolSpec {
  return {
    name, description, readAhead, idempotent, deferred, pinned,
    repeatable: repeatable || readAhead,
    inputSchema: jsonSchemaOf(inputSchema, "input", `the input schema of ${what}`),
    outputSchema: jsonSchemaOf(outputSchema, "output", `the output schema of ${what}`),
  };
}

/**
 * What a run is granted: some tools, less those that the host's allowlist leaves out, and the host's providers. It
 * never changes. Making one costs time for each tool and using it does not, so keep it between runs.
 */
export class Toolset {
  /** @internal */
  readonly setup: ToolsetSetup;
  /** @internal */
  readonly catalog: Catalog;
  /** @internal */
  readonly caps: readonly Cap[];
  readonly #tools = new Map<string, Grant>();
  readonly #actions = new Map<string, Grant>();
  #section: string | undefined;

  /** @internal */
  constructor(setup: ToolsetSetup, tools: readonly Tool[]) {
    if (!Array.isArray(tools as unknown) || !tools.every((tool) => isObject(tool))) throw new Error("tools must be an array of {name, run}");
    const allowed = setup.allowlist && new Set(setup.allowlist);
    const granted = tools.filter(({ name }) => name !== setup.toolName && (allowed?.has(name) ?? true));
    this.setup = setup;
    this.catalog = new Catalog(
      granted.map((tool) => declarationOf(tool, `tool ${quote(tool.name)}`)),
      setup.providers.map((provider) => ({
        ...provider,
        actions: provider.actions.map((action) => declarationOf(action, `action ${quote(`${provider.name}.${action.name}`)}`)),
      })),
    );
    for (const tool of granted) this.#tools.set(tool.name, new Grant(tool, this.catalog.tool(tool.name) as ToolSpec));
    for (const { name, actions } of setup.providers) {
      for (const action of actions) {
        const ref = `${name}.${action.name}`;
        this.#actions.set(ref, new Grant(action, this.catalog.action(ref) as ToolSpec));
      }
    }
    this.caps = this.#gatherCaps();
  }

  /** The host's caps on these tools, under their exact names, and then the tools' own. */
  #gatherCaps(): Cap[] {
    const hosts = this.setup.caps.map((cap) => ({ ...cap, tool: this.catalog.tool(cap.tool)?.name ?? cap.tool }));
    const own = [...this.#tools, ...this.#actions].flatMap(([tool, { tool: { caps = [] } }]) => {
      if (!Array.isArray(caps as unknown) || caps.some((cap) => !isObject(cap) || "tool" in cap)) throw new Error(`the caps of ${quote(tool)} must be an array, and must name no tool`);
      return caps.map((cap) => ({ ...cap, tool }));
    });
    return checkedCaps([...hosts.filter(({ tool }) => this.#tools.has(tool) || this.#actions.has(tool)), ...own]);
  }

  /**
   * Throws unless each of the host's caps is on one of these tools, or of those named.
   * @internal
   */
  checkCapNames(advice: string, tools: readonly string[] = [...this.#tools.keys()]): void {
    checkCapNames(this.setup.caps, tools, [...this.#actions.keys()], advice);
  }

  /** The prompt section that declares these tools. */
  section(): string {
    const { toolName, limits, offerContinues, maxWaitMs } = this.setup;
    const { sectionTokenBudget: tokenBudget, timeoutMs, maxResultChars } = limits;
    return (this.#section ??= this.catalog.render({ toolName, tokenBudget, timeoutMs, maxResultChars, offerContinues, maxWaitMs, caps: capsNotice(this.caps) }));
  }

  /** @internal */
  grant(name: string, action: boolean): Grant | undefined {
    return (action ? this.#actions : this.#tools).get(name);
  }
}
