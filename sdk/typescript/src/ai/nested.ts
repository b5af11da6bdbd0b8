import { asSchema, type FlexibleSchema, type ModelMessage, type Tool as AiTool, type ToolApprovalConfiguration, type ToolApprovalStatus, type ToolSet } from "ai";
import { HostFault, Refusal, requireApproval, type ApprovalRequest } from "../host/errors.js";
import type { Call, Tool } from "../host/tool.js";
import { asError } from "../stop.js";
import { quote } from "../wire/bytes.js";
import { doubtIfUnanswered } from "./doubt.js";
import { inputSchemaOf, outputSchemaOf } from "./schema.js";

export interface NestedOptions<TOOLS extends ToolSet> {
  /** The tools that programs may call. Each needs an `execute`, whose `toolCallId` is the call's idempotency key. */
  readonly tools: TOOLS;
  /** Names those that do no harm if they run twice. Any other is an effect, and starts at most once. */
  readonly repeatable?: readonly (keyof TOOLS & string)[] | undefined;
  /** Names the effects that the guard lets a program repeat. */
  readonly idempotent?: readonly (keyof TOOLS & string)[] | undefined;
  /** As in `generateText`, whose own setting does not reach a program's calls. */
  readonly toolApproval?: ToolApprovalConfiguration<TOOLS, undefined> | undefined;
  /** Gives each tool's `context`, by its name. It is asked at each call, since a run can outlive the request that started it. */
  readonly toolsContext?: ((call: Call) => ToolsContext | Promise<ToolsContext>) | undefined;
}

type ToolsContext = Readonly<Record<string, unknown>>;

/** Calls the AI SDK's tools for programs, as `generateText` would for a model. */
export class NestedTools {
  /** By run ID, for as long as the model's tool call lasts. */
  readonly messages = new Map<string, ModelMessage[]>();
  readonly #options: NestedOptions<ToolSet>;

  constructor(options: NestedOptions<ToolSet>) {
    const { tools, repeatable = [], idempotent = [], toolApproval = {} } = options;
    // A misspelt name would leave a tool without its approval.
    const named = [...repeatable, ...idempotent, ...(typeof toolApproval === "function" ? [] : Object.keys(toolApproval))];
    const stray = named.find((name) => !Object.hasOwn(tools, name));
    if (stray !== undefined) throw new Error(`there is no tool ${quote(stray)}, which repeatable, idempotent or toolApproval names`);
    for (const [name, { execute, description }] of Object.entries(tools)) {
      if (typeof execute !== "function") throw new Error(`the tool ${quote(name)} has no execute, so a program cannot call it; give it to the model directly`);
      if (typeof description === "function") throw new Error(`the description of the tool ${quote(name)} must be a string`);
    }
    this.#options = options;
  }

  declare(): Promise<Tool[]> {
    const { tools, repeatable, idempotent } = this.#options;
    return Promise.all(Object.entries(tools).map(async ([name, tool]): Promise<Tool> => ({
      name,
      description: tool.description as string | undefined,
      inputSchema: await inputSchemaOf(tool.inputSchema),
      outputSchema: await outputSchemaOf(tool.outputSchema),
      repeatable: repeatable?.includes(name),
      idempotent: idempotent?.includes(name),
      deferred: tool.deferLoading,
      run: (input, call) => this.#execute(tool as AiTool, input, call),
    })));
  }

  /** The hook that applies `toolApproval`, or else the tool's own `needsApproval`. */
  async approval(call: Call): Promise<ApprovalRequest | undefined> {
    if (call.action) return undefined;
    const status = (await this.#approvalStatus(call)) ?? "not-applicable";
    const { type, reason } = typeof status === "string" ? { type: status, reason: undefined } : status;
    if (type === "denied") throw new Refusal(`${call.name} was denied${reason ? `: ${reason}` : ""}`);
    if (type === "user-approval") return requireApproval(reason);
    if (type === "approved" || type === "not-applicable") return undefined;
    throw new Error(`toolApproval gave ${quote(status)} for ${call.name}, which is no approval status`);
  }

  async #approvalStatus(call: Call): Promise<ToolApprovalStatus> {
    const { tools, toolApproval, toolsContext } = this.#options;
    const tool = tools[call.name] as AiTool;
    const common = { toolCallId: call.key, messages: this.messages.get(call.run) ?? [] };
    const input = (): Promise<unknown> => parsed(tool.inputSchema, call.args);
    if (typeof toolApproval === "function") {
      const toolCall = { type: "tool-call", toolCallId: call.key, toolName: call.name, input: await input() } as const;
      return toolApproval({ toolCall, tools, messages: common.messages, toolsContext: (await toolsContext?.(call)) ?? {}, runtimeContext: undefined });
    }
    const rule = toolApproval && Object.hasOwn(toolApproval, call.name) ? toolApproval[call.name] : undefined;
    if (typeof rule === "function") {
      return rule((await input()) as never, { ...common, toolContext: (await this.#contextOf(tool, call)) as never, runtimeContext: undefined });
    }
    if (rule !== undefined && rule !== null) return rule;
    const { needsApproval } = tool;
    const needed = typeof needsApproval === "function" ? await needsApproval(await input(), { ...common, context: await this.#contextOf(tool, call) }) : needsApproval;
    return needed ? "user-approval" : undefined;
  }

  async #execute(tool: AiTool, input: unknown, call: Call): Promise<unknown> {
    const context = await this.#contextOf(tool, call).catch((cause: unknown) => Promise.reject(new HostFault(asError(cause))));
    call.signal.throwIfAborted();
    try {
      const output: any = tool.execute?.(input, { toolCallId: call.key, messages: this.messages.get(call.run) ?? [], abortSignal: call.signal, context });
      if (!output?.[Symbol.asyncIterator]) return await output;
      let last: unknown;
      for await (const preliminary of output) last = preliminary;
      return last;
    } catch (thrown) {
      throw call.effect ? doubtIfUnanswered(thrown) : thrown;
    }
  }

  async #contextOf({ contextSchema }: AiTool, call: Call): Promise<unknown> {
    const contexts = (await this.#options.toolsContext?.(call)) ?? {};
    const context = Object.hasOwn(contexts, call.name) ? contexts[call.name] : undefined;
    return contextSchema ? parsed(contextSchema, context) : context;
  }
}

async function parsed(schema: FlexibleSchema, value: unknown): Promise<unknown> {
  const result = (await asSchema(schema).validate?.(value)) ?? { success: true, value };
  if (!result.success) throw result.error;
  return result.value;
}
