import type { ToolSpec } from "../section/index.js";
import type { RecordedDecision } from "../wire/messages.js";
import type { Cap } from "./caps.js";
import type { ApprovalRequest, Refusal } from "./errors.js";
import type { StandardSchema } from "./standard-schema.js";

/** A call's arguments: a JSON object. */
export type Args = Record<string, unknown>;

/** A function that programs may call: a tool, or an action of a provider. `A` is the type that `inputSchema` describes. */
export interface Tool<A extends object = any> extends ToolSpec {
  /** A JSON Schema, or a schema of zod, Valibot or ArkType. The parser of one of those runs, and `run` gets its value. */
  readonly inputSchema?: ToolSpec["inputSchema"];
  /** Holds every call until someone approves it. */
  readonly needsApproval?: boolean | undefined;
  /** They bound the tool's use in every `Toolset` that has it. */
  readonly caps?: readonly Omit<Cap, "tool">[] | undefined;
  /** Says that `run` checks or repairs its own arguments, so that `inputSchema` only declares them. */
  readonly checksArguments?: boolean | undefined;
  /**
   * Does the work, and returns a JSON value or an `Output`. Without an `outputSchema`, the program gets a tool's value
   * as text. The program reads a tool's error unchanged, and an action's only if it is a `Refusal`.
   */
  run(args: A, call: Call): unknown;
  /**
   * Is asked about an effect that was sent to a host that has since been lost. That host may have run it, or may yet,
   * so only a durable record kept under `call.key` can answer. A `Refusal` is the call's failure, and any other error
   * means that its fate is unknown.
   */
  recover?(args: A, call: Call): unknown;
}

/** Returns the tool as it is. It lets TypeScript take the type of the arguments from a schema of zod, Valibot or ArkType. */
export function defineTool<A extends object>(tool: Tool<A> & { readonly inputSchema: StandardSchema<A> }): Tool<A> {
  return tool;
}

/** A namespace of actions, called as `<provider>.<action>(args)`. */
export interface Provider {
  readonly name: string;
  readonly description?: string | undefined;
  readonly actions: readonly Tool[];
}

/** A program's request for a tool or an action. */
export interface Call {
  /** A tool's exact name, or "provider.action". */
  readonly name: string;
  readonly action: boolean;
  /** As the program sent them, before any parser. */
  readonly args: Readonly<Args>;
  /** True unless the call may be sent again. */
  readonly effect: boolean;
  /** The idempotency key: the same in every attempt, on every host, and when a continuation retries the call. Only a call of a `readAhead` tool may get another, if its run changes nodes. */
  readonly key: string;
  /** The run's ID. */
  readonly run: string;
  /** Counts the run's calls from 1. */
  readonly number: number;
  /** The tenant, the conversation and the scope come from the submission. The program cannot influence them. */
  readonly tenant: string;
  readonly conversation: string | undefined;
  readonly scope: Readonly<Record<string, string>>;
  /** The decision that allowed the call, if it needed one. */
  readonly approved: RecordedDecision | undefined;
  /** The W3C trace context to continue. */
  readonly trace: Readonly<Record<string, string>> | undefined;
  /** Aborts when the call is revoked, its run ends or the host closes. */
  readonly signal: AbortSignal;
  /** The text that stands for the image at this index of the call's `Output`. */
  placeholder(index: number): string;
}

/**
 * Sees a call whose arguments are valid, before it starts. It returns nothing to allow the call, throws a `Refusal`, or
 * returns `requireApproval(reason)`. Anything else fails the call and goes to `onError`. A hook can see one call more
 * than once: again after approval, and before recovery.
 */
export type Hook = (call: Call) => HookAnswer | Promise<HookAnswer>;
type HookAnswer = void | undefined | Refusal | ApprovalRequest;

/** An image that a tool returns. `data` is base64. */
export interface OutputImage {
  readonly mimeType: string;
  readonly data: string;
  /** Without one, the host makes one and adds it to the text. To place it elsewhere, use `call.placeholder`. */
  readonly placeholder?: string | undefined;
}

/** A tool's value together with images, and whatever else it has to say. */
export class Output {
  readonly value: unknown;
  readonly images: readonly OutputImage[];
  /** JSON, best an object. A program gets it by calling with `{ whole: true }`, and is otherwise told that it is there. */
  readonly rest?: unknown;

  constructor(value: unknown, images: readonly OutputImage[], rest?: unknown) {
    this.value = value;
    this.images = images;
    this.rest = rest;
  }
}
