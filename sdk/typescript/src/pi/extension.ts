import type { Context } from "@earendil-works/chord/context";
import type { Extension, ToolExecutionApi, ToolExecutionResult, ToolRegistration } from "@earendil-works/pi-durable";
import { DEFAULT_LIMITS, DEFAULT_NAME, labelled, Setup, type Limits } from "../host/config.js";
import { ClosedError, HostFault } from "../host/errors.js";
import { parseInput } from "../host/program.js";
import { internalText, type Result } from "../host/result.js";
import type { Call, Provider, Tool } from "../host/tool.js";
import type { Toolset } from "../host/toolset.js";
import { toolDescription, toolInputSchema } from "../section/index.js";
import { Execution } from "./execution.js";
import { checkOptions, type FabricExtensionOptions } from "./options.js";

/** Bounds the distinct lists of tools whose catalogs and sections are kept. */
const MAX_CACHED_TOOLSETS = 32;

/** Returns a pi-durable extension: the tool that runs programs on a Fabric fleet, and its prompt section. It throws if an option is bad. */
export function createFabricExtension(options: FabricExtensionOptions): Extension {
  labelled(options?.name || DEFAULT_NAME, () => checkOptions(options));
  const fabric = new Fabric({ ...options });
  const { name, toolName, offerContinues } = fabric.setup;
  const tool: ToolRegistration = {
    name: toolName,
    description: toolDescription(toolName, offerContinues),
    parameters: toolInputSchema(offerContinues),
    replay: "safe",
    // The node has cut the text already, and the harness's own cut would drop the error line at its end.
    outputLimits: { maxBytes: Number.MAX_SAFE_INTEGER, maxLines: Number.MAX_SAFE_INTEGER },
    execute: (args, api, context) => fabric.execute(args, api, context),
  };
  return { name, tools: [tool], sections: [{ key: "fabric", render: ({ agent }) => fabric.toolset(agent.callable).section() }] };
}

/** What an extension's invocations share. */
class Fabric {
  readonly setup: Setup;
  readonly #options: FabricExtensionOptions;
  /** By run ID. */
  readonly #executions = new Map<string, Execution>();
  /** The most recently used first. */
  readonly #toolsets: { readonly callable: readonly ToolRegistration[]; readonly toolset: Toolset }[] = [];

  constructor(options: FabricExtensionOptions) {
    const { name = DEFAULT_NAME, toolName, tenant, offerContinues, guard, maxWaitMs, caps, tools: allowlist, hooks = [] } = options;
    const limits = Object.fromEntries(Object.keys(DEFAULT_LIMITS).map((limit) => [limit, options[limit as keyof Limits]]));
    this.#options = options;
    this.setup = new Setup({
      name, toolName, tenant, allowlist, limits, offerContinues, guard, maxWaitMs, caps,
      providers: this.#providers(),
      hooks: Array.isArray(hooks) ? [...hooks, (call) => this.#executionOf(call).beforeCall(call)] : hooks,
      // A submission that a closing harness cut off is made again after the restart.
      onError: (error, { run = "" }) => error instanceof ClosedError || this.#executions.get(run)?.report(error),
    }, true);
    if (allowlist) labelled(name, () => this.setup.toolset.checkCapNames("", allowlist));
  }

  async execute(args: unknown, api: ToolExecutionApi, context: Context): Promise<ToolExecutionResult> {
    const execution = new Execution(this.#options, api, context);
    let id = "";
    let result: Pick<Result, "text" | "images" | "isError"> & Partial<Result>;
    try {
      const tools = this.toolset((await api.agent(context)).callable);
      id = await execution.runId();
      this.#executions.set(id, execution);
      result = await execution.run(this.setup, id, parseInput(args), tools);
    } catch (thrown) {
      if (!(await execution.ended())) execution.report(thrown);
      result = { text: internalText(this.setup.toolName), images: [], isError: true };
    } finally {
      if (this.#executions.get(id) === execution) this.#executions.delete(id);
    }
    // The harness settles a cancelled call itself, and runs this again after a restart.
    context.abortSignal?.throwIfAborted();
    return {
      output: [{ type: "text", text: result.text }, ...result.images.map(({ mimeType, data }) => ({ type: "image" as const, mimeType, data }))],
      isError: result.isError,
      details: { ...(id && { run: id }), status: result.status ?? "internal" },
    };
  }

  /** The harness resolves a conversation's tools anew for each request, mostly to the same objects. */
  toolset(callable: readonly ToolRegistration[]): Toolset {
    const found = this.#toolsets.findIndex((entry) => entry.callable.length === callable.length && entry.callable.every((tool, i) => tool === callable[i]));
    const [cached] = found < 0 ? [] : this.#toolsets.splice(found, 1);
    const entry = cached ?? { callable: [...callable], toolset: this.setup.toolsetOf(callable.map((tool) => this.#tool(tool))) };
    if (!cached && !this.setup.allowlist) {
      labelled(this.setup.name, () => entry.toolset.checkCapNames("; if only some conversations have it, list it in the option tools"));
    }
    if (this.#toolsets.unshift(entry) > MAX_CACHED_TOOLSETS) this.#toolsets.pop();
    return entry.toolset;
  }

  #tool({ name, description, parameters, structuredOutputSchema, replay, deferred }: ToolRegistration): Tool {
    const run = (_: unknown, call: Call): Promise<unknown> => this.#executionOf(call).tool(call, structuredOutputSchema !== undefined);
    return {
      name, description, deferred, run,
      recover: run,
      inputSchema: parameters,
      outputSchema: structuredOutputSchema,
      repeatable: replay === "safe",
      idempotent: this.#options.idempotent?.includes(name),
      checksArguments: true, // The harness repairs and coerces them before it validates.
    };
  }

  #providers(): Provider[] {
    return Object.entries(this.#options.providers ?? {}).map(([name, { description, actions }]) => ({
      name,
      description,
      actions: Object.entries(actions).map(([action, given]): Tool => {
        const entry = typeof given === "function" ? { run: given.bind(actions) } : given;
        const { repeatable, readAhead, idempotent, needsApproval } = typeof given === "function" ? {} : given;
        const run: Tool["run"] = (_, call) => this.#executionOf(call).action(call, (args, env) => entry.run(args, env));
        return { name: action, repeatable, readAhead, idempotent, needsApproval, run };
      }),
    }));
  }

  #executionOf(call: Call): Execution {
    const execution = this.#executions.get(call.run);
    if (!execution) throw new HostFault(new Error("a call came after its invocation had ended"));
    return execution;
  }
}
