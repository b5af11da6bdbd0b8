import type { NatsConnection } from "@nats-io/nats-core";
import { jsonSchema, type ModelMessage, type Tool as AiTool, type ToolSet } from "ai";
import { checkFunction, checkKeys, checkList, CONFIG_KEYS, labelled, type Config } from "../host/config.js";
import { Host } from "../host/host.js";
import { parseInput, type Program, type WaitOptions } from "../host/program.js";
import type { Result } from "../host/result.js";
import { TEXT_RESULTS } from "../section/index.js";
import { isObject } from "../section/value.js";
import { asError } from "../stop.js";
import { digest, encode } from "../wire/bytes.js";
import { checkId } from "../wire/subjects.js";
import { NestedTools, type NestedOptions } from "./nested.js";

const DATA_RESULTS = "A tool gives its value as data, which needs no `JSON.parse`.";
const OPTION_KEYS = [...CONFIG_KEYS.filter((key) => key !== "toolsFor"), "repeatable", "idempotent", "toolApproval", "toolsContext"];
const RUN_ID_DIGITS = 24;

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
  /** The `tools` for `generateText`, `streamText` or an agent: one tool, whose description declares all the others. */
  tools(turn: TurnOptions): Record<string, AiTool<Program, Result>>;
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

  function tools(turn: TurnOptions): Record<string, AiTool<Program, Result>> {
    checkKeys("option", turn, ["conversation", "scope", "onWaiting", "onProgress"]);
    const { conversation, scope, onWaiting, onProgress } = turn;
    checkId("conversation ID", conversation);
    const tool: AiTool<Program, Result> = {
      description,
      inputSchema,
      toModelOutput: ({ output }) => modelOutput(output),
      async execute(input, { toolCallId, messages, abortSignal: signal }) {
        const program = parseInput(input);
        const id = await runId(turn, toolCallId, messages, program);
        nested.messages.set(id, messages);
        try {
          return await host.run({ ...program, id, conversation, scope }, { signal, onWaiting, onProgress, returnWhenWaiting: !onWaiting, returnWhenSleeping: true });
        } finally {
          nested.messages.delete(id);
        }
      },
    };
    return { [definition.name]: tool };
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

/**
 * The same tool call finds the same run, in any process. Some providers number their calls anew in each response, so
 * the call's place in the chat counts too.
 */
async function runId({ conversation }: TurnOptions, toolCallId: string, messages: readonly ModelMessage[], program: Program): Promise<string> {
  const asked = messages.findLast(({ role }) => role === "user")?.content ?? "";
  const text = typeof asked === "string" ? asked : asked.map((part) => (part.type === "text" ? part.text : "")).join("");
  return `run-${(await digest(encode(JSON.stringify([conversation, toolCallId, messages.length, text, program])))).slice(0, RUN_ID_DIGITS)}`;
}

function modelOutput({ text, images, isError, ended }: Result): Awaited<ReturnType<NonNullable<AiTool["toModelOutput"]>>> {
  // A run that goes on has not failed, and an error would invite the model to send it again.
  if (isError && ended) return { type: "error-text", value: text };
  if (images.length === 0) return { type: "text", value: text };
  const files = images.map(({ mimeType: mediaType, data }) => ({ type: "file", mediaType, data: { type: "data", data } }) as const);
  return { type: "content", value: [{ type: "text", text }, ...files] };
}
