import type { Context } from "@earendil-works/chord/context";
import type { ConversationId, ToolExecutionApi } from "@earendil-works/pi-durable";
import type { NatsConnection } from "@nats-io/nats-core";
import type { Cap } from "../host/caps.js";
import { checkFunction, checkKeys, checkList, DEFAULT_LIMITS, DEFAULT_NAME, DEFAULT_TOOL_NAME, type SomeLimits } from "../host/config.js";
import { Refusal } from "../host/errors.js";
import { isConnection } from "../host/host.js";
import type { Result } from "../host/result.js";
import type { Hook } from "../host/tool.js";
import { isObject } from "../section/value.js";
import { quote } from "../wire/bytes.js";

export const FABRIC_DURABLE_DEFAULTS = Object.freeze({ name: DEFAULT_NAME, toolName: DEFAULT_TOOL_NAME, ...DEFAULT_LIMITS });

/** An action throws this to show the program its message. Any other error is kept from it. */
export class FabricDurableRefusal extends Refusal {
  override name = "FabricDurableRefusal";
}

/** Returns a JSON value, or nothing. The context aborts when the call is to stop. */
export type FabricDurableAction = (args: any, call: { readonly api: ToolExecutionApi; readonly context: Context }) => unknown;

/** A bare function is an effect: it starts at most once. */
export type FabricDurableActionEntry =
  | FabricDurableAction
  | {
      readonly run: FabricDurableAction;
      readonly repeatable?: boolean | undefined;
      readonly readAhead?: boolean | undefined;
      readonly idempotent?: boolean | undefined;
      readonly needsApproval?: boolean | undefined;
    };

export interface FabricDurableProvider {
  readonly description?: string | undefined;
  readonly actions: Readonly<Record<string, FabricDurableActionEntry>>;
}

/** Names the model's call of the tool. */
export interface FabricDurableErrorInfo {
  readonly conversationId: ConversationId;
  readonly callId: string;
}

type Awaitable<T> = T | Promise<T>;

export interface FabricExtensionOptions extends SomeLimits {
  /** The connection to the fleet, which stays yours to close, after the harness. A function is asked for it at each program. */
  readonly nats: NatsConnection | (() => Awaitable<NatsConnection>);
  /** Labels the extension and its errors. */
  readonly name?: string | undefined;
  /** What the model calls. */
  readonly toolName?: string | undefined;
  /** An allowlist, intersected with the conversation's tools. Empty means none, and absent means all. */
  readonly tools?: readonly string[] | undefined;
  readonly providers?: Readonly<Record<string, FabricDurableProvider>> | undefined;
  /** Receives the causes that are kept from the model. Its own failures are ignored. */
  readonly onError?: ((error: unknown, info: FabricDurableErrorInfo) => void) | undefined;
  /** The group of hosts that may see one another's runs. */
  readonly tenant?: string | undefined;
  /** Labels a conversation's runs in the fleet, and reaches `hooks` with each call. It must give the same after a restart. */
  readonly scope?: ((conversationId: ConversationId) => Awaitable<Readonly<Record<string, string>>>) | undefined;
  /** Names a conversation in the fleet. The harness's own IDs repeat in every database, so `offerContinues`, `guard` and `caps` need this. */
  readonly conversation?: ((conversationId: ConversationId) => Awaitable<string>) | undefined;
  /** Lets the model send a corrected program that does not repeat the failed one's effects. */
  readonly offerContinues?: boolean | undefined;
  /** Stops a program without `continues` before it repeats an effect of the conversation's failed runs. It implies `offerContinues`. */
  readonly guard?: boolean | undefined;
  /** Names the tools that the guard lets a program repeat. */
  readonly idempotent?: readonly string[] | undefined;
  /** Grants `fabric.sleep` and `fabric.waitFor`, for this long in all for each run. The turn stays open meanwhile. */
  readonly maxWaitMs?: number | undefined;
  /** They bound the use of tools and actions in each conversation. Unless `tools` lists a capped tool, every conversation must have it. */
  readonly caps?: readonly Cap[] | undefined;
  /** They see every call of a tool or an action, before the harness's own hooks, and may refuse it or require approval. */
  readonly hooks?: readonly Hook[] | undefined;
  /** Is told when a program's calls await approval. */
  readonly onWaiting?: ((result: Result, info: FabricDurableErrorInfo) => unknown) | undefined;
  /** Accepted and unused: the engine is a node's setting, `fabric node --wasm`. */
  readonly quickJsWasmModule?: unknown;
  /** An error: a kernel is given to a node. */
  readonly runtime?: undefined;
}

const OPTION_KEYS = [
  "nats", "name", "toolName", "tools", "providers", ...Object.keys(DEFAULT_LIMITS),
  "onError", "tenant", "scope", "hooks", "onWaiting", "quickJsWasmModule", "runtime",
  "conversation", "offerContinues", "guard", "idempotent", "maxWaitMs", "caps",
];

/** Checks what the host's own configuration does not. */
export function checkOptions(options: FabricExtensionOptions): void {
  checkKeys("option", options, OPTION_KEYS);
  if (options.runtime !== undefined) {
    throw new Error("runtime cannot be set here, since programs run on the fleet; set Runtime in the node's cluster.Config, or pass --wasm to fabric node");
  }
  if (typeof options.nats !== "function" && !isConnection(options.nats)) {
    throw new Error("nats must be a NATS connection, such as the result of await connect(), or a function that returns one");
  }
  for (const list of ["tools", "idempotent"] as const) checkList(list, options[list], "names", (name) => typeof name === "string");
  for (const name of ["onError", "onWaiting", "scope", "conversation"] as const) checkFunction(name, options[name]);
  if ((options.offerContinues || options.guard || options.caps?.length) && !options.conversation) {
    throw new Error("offerContinues, guard and caps need the option conversation, such as (id) => `${databaseName}/${id}`, since every database has the same conversation IDs");
  }
  if (options.providers !== undefined && !isObject(options.providers)) throw new Error("providers must be an object of {description, actions}");
  for (const [name, provider] of Object.entries(options.providers ?? {})) {
    if (!isObject(provider) || !isObject(provider.actions)) throw new Error(`the provider ${quote(name)} must have an object of actions`);
    for (const [action, entry] of Object.entries(provider.actions)) {
      if (typeof entry !== "function" && !(isObject(entry) && typeof entry.run === "function")) {
        throw new Error(`the action ${quote(`${name}.${action}`)} must be a function, or {run, repeatable}`);
      }
    }
  }
}
