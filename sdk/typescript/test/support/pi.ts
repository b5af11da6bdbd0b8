// A real pi-durable harness on SQLite, with a scripted model.
import assert from "node:assert/strict";
import { BACKGROUND_CONTEXT } from "@earendil-works/chord/context";
import { createModels } from "@earendil-works/pi-ai/models";
import { fauxAssistantMessage, fauxProvider, fauxToolCall } from "@earendil-works/pi-ai/providers/faux";
import { createRegistry, Harness, type Conversation, type Extension, type Report, type Submission, type ToolRegistration } from "@earendil-works/pi-durable";
import { SqliteStorage } from "@earendil-works/pi-durable/storage/sqlite";
import { openNodeSqliteDatabase } from "@earendil-works/pi-durable/storage/sqlite/node";

export const context = BACKGROUND_CONTEXT;

export interface ToolResult {
  readonly text: string;
  readonly isError: boolean;
  readonly content: readonly object[];
  readonly details: { readonly run: string; readonly status: string };
}

export function textTool(name: string, run: (args: any, signal: AbortSignal | undefined) => unknown, extra: Partial<ToolRegistration> = {}): ToolRegistration {
  return {
    name,
    description: `The ${name} tool.`,
    parameters: { type: "object", properties: {} },
    execute: async (args, _, { abortSignal }) => ({ output: [{ type: "text", text: String(await run(args, abortSignal)) }] }),
    ...extra,
  };
}

const textOf = (content: string | readonly any[]): string =>
  typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n");

/** The model makes the tool call that the user's message spells out, and then says "done". Any other request gets a summary. */
export class Pi {
  harness!: Harness;
  readonly reports: Report[] = [];
  /** The messages of the model's latest request. */
  request: readonly any[] = [];
  readonly #faux = fauxProvider({ tokenSize: { min: 1e6, max: 1e6 } });

  static async open(file: string, extensions: readonly Extension[]): Promise<Pi> {
    const pi = new Pi();
    const reply = ({ messages }: { messages: readonly any[] }) => {
      pi.#faux.appendResponses([reply]);
      pi.request = messages;
      const last = messages.findLast(({ role }) => role === "user" || role === "toolResult");
      if (last.role === "toolResult") return fauxAssistantMessage("done");
      if (!textOf(last.content).startsWith('{"tool"')) return fauxAssistantMessage("a summary");
      const { tool, args } = JSON.parse(textOf(last.content));
      return fauxAssistantMessage(fauxToolCall(tool, args), { stopReason: "toolUse" });
    };
    pi.#faux.setResponses(Array.from({ length: 16 }, () => reply));
    const models = createModels();
    models.setProvider(pi.#faux.provider);
    const registry = createRegistry();
    for (const extension of extensions) registry.install(extension);
    const settings = { compaction: { keepRecentTokens: 1 } };
    const storage = await SqliteStorage.open(await openNodeSqliteDatabase(file));
    pi.harness = await Harness.open(storage, { models, registry, settings, onReport: (report) => pi.reports.push(report) }, context);
    return pi;
  }

  get #agent() {
    const { provider, id: modelId } = this.#faux.getModel();
    return { model: { provider, modelId } };
  }

  root(): Promise<Conversation> {
    return this.harness.root(context, { agent: this.#agent });
  }

  create(): Promise<Conversation> {
    return this.harness.createConversation({ ownership: { kind: "ownerless" }, agent: this.#agent }, context);
  }

  /** Starts a turn in which the model sends a program. The same request ID finds the same turn after a restart. */
  start(chat: Conversation, code: string, { tool = "fabric_exec", requestId = crypto.randomUUID() as string, payloads = {}, continues = undefined as string | undefined } = {}): Promise<Submission> {
    return chat.submit({ type: "input", content: JSON.stringify({ tool, args: { code, payloads, continues } }), requestId }, context);
  }

  /** Gives what the model read in a turn, which must end in its answer. */
  async finish(chat: Conversation, submission: Submission): Promise<ToolResult> {
    assert.equal((await submission.wait(context)).status, "done");
    const { messages } = await chat.context(context);
    const message: any = messages.findLast(({ role }) => role === "toolResult");
    assert.ok(message, "the turn has no tool result");
    return { text: textOf(message.content), isError: message.isError, content: message.content, details: message.details };
  }

  async turn(code: string, { chat = undefined as Conversation | undefined, ...options }: { chat?: Conversation } & Parameters<Pi["start"]>[2] = {}): Promise<ToolResult> {
    chat ??= await this.root();
    return this.finish(chat, await this.start(chat, code, options));
  }

  /** The `fabric` section that the model saw in its latest request. */
  section(): string | undefined {
    const tagged: string | undefined = this.request.findLast((message) => message.sections?.fabric)?.sections.fabric;
    return tagged?.slice("<fabric>\n".length, -"\n</fabric>".length);
  }

  close(): Promise<void> {
    return this.harness.close(context);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
