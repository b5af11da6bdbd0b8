import type { NatsConnection } from "@nats-io/nats-core";
import { jsonSchema, type Tool as AiTool, type ToolSet } from "ai";
import { checkFunction, checkKeys, checkList, CONFIG_KEYS, labelled, type Config } from "../host/config.js";
import { Host } from "../host/host.js";
import { parseInput, type Program, type WaitOptions } from "../host/program.js";
import type { Result } from "../host/result.js";
import { TEXT_RESULTS } from "../section/index.js";
import { isObject } from "../section/value.js";
import { asError } from "../stop.js";
import { checkId } from "../wire/subjects.js";
import { NestedTools, type NestedOptions } from "./nested.js";
import { modelOutput, resultTool } from "./results.js";
import { runId } from "./run-ids.js";

const DATA_RESULTS = "A tool gives its value as data, which needs no `JSON.parse`.";
const OPTION_KEYS = [...CONFIG_KEYS.filter((key) => key !== "toolsFor"), "repeatable", "idempotent", "toolApproval", "toolsContext"];

/** A host's options, with the AI SDK's tools in place of its own. `guard` and `offerContinues` are on by default. */
export interface FabricOptions<TOOLS extends ToolSet = ToolSet> extends NestedOptions<TOOLS>, Omit<Config, "tools" | "toolsFor"> {}

/** Says whose programs these are. */
export interface TurnOptions extends Pick<WaitOptions, "onProgress"> {
  /** The chat's ID, which no other chat of the tenant may have. A model can continue only this chat's runs. */
  readonly conversation: string;
  readonly scope?: Program["scope"];
  /** Keeps the tool call open while calls await approval, and is told of them. Without it, the model reads that the run is waiting. */
  readonly onWaiting?: WaitOptions["onWaiting"];
}

export interface Fabric {
  /** Decides approvals, sends events and gives outcomes. It serves the runs that outlive their tool calls, until it is closed. */
  readonly host: Host;
  /** The `tools` for `generateText`, `streamText` or an agent: one that runs programs and declares all the others, and one that gives a later result. */
  tools(turn: TurnOptions): Record<string, AiTool<any, Result>>;
}

/** Turns a set of the AI SDK's tools into the one tool that runs programs. It rejects if an option is bad. */
export async function createFabric<TOOLS extends ToolSet>(nats: NatsConnection, options: FabricOptions<TOOLS>): Promise<Fabric> {
  const nested = labelled(options?.name || "fabric", () => {
    checkKeys("option", options, OPTION_KEYS);
    if (!isObject(options.tools) || !Object.values(options.tools).every(isObject)) throw new Error("tools must be an object of the AI SDK's tools");
    for (const list of ["repeatable", "idempotent"] as const) checkList(list, options[list], "names", (name) => typeof name === "string");
    checkList("hooks", options.hooks, "functions", (hook) => typeof hook === "function");
    checkFunction("toolsContext", options.toolsContext);
    return new NestedTools({ ...options } as NestedOptions<ToolSet>);
  });
  const { repeatable: _r, idempotent: _i, toolApproval: _a, toolsContext: _c, offerContinues = true, guard = offerContinues, hooks = [], ...config } = options;
  const host = new Host(nats, { ...config, offerContinues, guard, tools: await nested.declare(), hooks: [...hooks, (call) => nested.approval(call)] });

  const definition = host.definition();
  const description = `${definition.description}\n\n${host.section().replace(TEXT_RESULTS, DATA_RESULTS)}`;
  const inputSchema = jsonSchema<Program>(definition.inputSchema, { validate });
  const resultName = `${definition.name.replace(/_exec$/, "")}_result`;

  function tools(turn: TurnOptions): Record<string, AiTool<any, Result>> {
    checkKeys("option", turn, ["conversation", "scope", "onWaiting", "onProgress"]);
    const { conversation, scope, onWaiting, onProgress } = turn;
    checkId("conversation ID", conversation);
    const waiting = { onWaiting, onProgress, returnWhenWaiting: !onWaiting, returnWhenSleeping: true };
    const tool: AiTool<Program, Result> = {
      description,
      inputSchema,
      toModelOutput: ({ output }) => modelOutput(output, resultName),
      async execute(input, { toolCallId, messages, abortSignal: signal }) {
        const program = parseInput(input);
        const id = await runId(conversation, toolCallId, messages, program);
        nested.messages.set(id, messages);
        try {
          return await host.run({ ...program, id, conversation, scope }, { ...waiting, signal });
        } finally {
          nested.messages.delete(id);
        }
      },
    };
    return { [definition.name]: tool, [resultName]: resultTool(host, resultName, conversation, waiting) };
  }
  return { host, tools };
}

function validate(input: unknown): { success: true; value: Program } | { success: false; error: Error } {
  try {
    return { success: true, value: parseInput(input) };
  } catch (thrown) {
    return { success: false, error: asError(thrown) };
  }
}
