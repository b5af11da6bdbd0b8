import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { isObject } from "../section/value.js";
import { asError } from "../stop.js";
import { encode, quote } from "../wire/bytes.js";
import { checkName } from "../wire/subjects.js";
import { checkedCaps, type Cap } from "./caps.js";
import type { Hook, Provider, Tool } from "./tool.js";
import { Toolset } from "./toolset.js";

/** The name of the pi-durable extension. A plain host labels its errors "fabric". */
export const DEFAULT_NAME = "pi-fabric";
export const DEFAULT_TOOL_NAME = "fabric_exec";
export const DEFAULT_TENANT = "default";

/** Bounds on a run and on the prompt section. Each is a positive integer. */
export interface Limits {
  /** Time for a run, counting the time that its calls take. */
  readonly timeoutMs: number;
  readonly memoryLimitBytes: number;
  readonly maxLogChars: number;
  readonly maxResultChars: number;
  /** Bounds one call's JSON arguments. */
  readonly maxArgumentBytes: number;
  /** Room for tool declarations, at 4 characters a token. */
  readonly sectionTokenBudget: number;
}

export const DEFAULT_LIMITS: Limits = Object.freeze({
  timeoutMs: 30_000,
  memoryLimitBytes: 64 << 20,
  maxLogChars: 20_000,
  maxResultChars: 40_000,
  maxArgumentBytes: 256 << 10,
  sectionTokenBudget: 3000,
});

export type SomeLimits = { readonly [Name in keyof Limits]?: number | undefined };

/** Says where an internal failure happened. */
export interface ErrorInfo {
  readonly conversation?: string | undefined;
  /** The run's ID. */
  readonly run?: string | undefined;
  /** The number of the program's call, unless the run itself failed. */
  readonly call?: number | undefined;
}

/** Sets up a `Host`. An empty one grants nothing. */
export interface Config {
  /** Granted to every run that has no `Toolset` of its own. */
  readonly tools?: readonly Tool[] | undefined;
  /**
   * Picks the tools of such a run instead, when it is submitted and again for each call. It should return a cached
   * `Toolset`, or nothing for the host's own tools.
   */
  readonly toolsFor?:
    | ((conversation: string | undefined, scope: Readonly<Record<string, string>>) => Toolset | undefined | Promise<Toolset | undefined>)
    | undefined;
  /** Limits every `Toolset` to these names. Absent means all tools, and empty means none. */
  readonly allowlist?: readonly string[] | undefined;
  /** Granted to every run. */
  readonly providers?: readonly Provider[] | undefined;
  /** They see each call before it starts, in this order. */
  readonly hooks?: readonly Hook[] | undefined;
  /** They bound the use of `tools` and of the providers' actions, and of their namesakes in any other `Toolset`. */
  readonly caps?: readonly Cap[] | undefined;
  /** Labels the host's errors. */
  readonly name?: string | undefined;
  /** What the model calls. */
  readonly toolName?: string | undefined;
  readonly limits?: SomeLimits | undefined;
  /** The group of hosts that may see and serve one another's runs. */
  readonly tenant?: string | undefined;
  /** Names a group of interchangeable replicas, any of which may serve a run that another submitted. */
  readonly pool?: string | undefined;
  /** Gives the tool `continues` and `again`, and tells the model how to use them when a run that has a conversation fails. */
  readonly offerContinues?: boolean | undefined;
  /** Stops a program without `continues` before it repeats an effect of its conversation's failed runs. It implies `offerContinues`, and every program then needs a conversation. */
  readonly guard?: boolean | undefined;
  /** Grants `fabric.sleep` and `fabric.waitFor`, for this long in all for each run. */
  readonly maxWaitMs?: number | undefined;
  /** Receives the causes that are kept from the model. Its own failures are ignored. */
  readonly onError?: ((error: Error, info: ErrorInfo) => unknown) | undefined;
}

export const CONFIG_KEYS = [
  "tools", "toolsFor", "allowlist", "providers", "hooks", "name", "toolName", "limits", "tenant", "pool",
  "offerContinues", "guard", "maxWaitMs", "caps", "onError",
];

/** A checked copy of a Config, with the defaults filled in. Hosts may share one. */
export class Setup {
  readonly name: string;
  readonly toolName: string;
  readonly tenant: string;
  readonly pool: string | undefined;
  readonly offerContinues: boolean;
  readonly guard: boolean;
  readonly maxWaitMs: number | undefined;
  readonly limits: Limits;
  readonly allowlist: readonly string[] | undefined;
  readonly providers: readonly Provider[];
  readonly hooks: readonly Hook[];
  readonly caps: readonly Cap[];
  readonly toolsFor: Config["toolsFor"];
  readonly onError: Config["onError"];
  readonly toolset: Toolset;
  /** The `settings` of every submission. */
  readonly settings: object;

  /** A caller whose tools come later must check the names in the caps itself. */
  constructor(config: Config, toolsComeLater = false) {
    this.name = config.name ?? "fabric";
    this.toolName = config.toolName ?? DEFAULT_TOOL_NAME;
    this.tenant = config.tenant ?? DEFAULT_TENANT;
    this.pool = config.pool;
    this.guard = config.guard === true;
    this.offerContinues = this.guard || config.offerContinues === true;
    this.maxWaitMs = config.maxWaitMs;
    this.toolsFor = config.toolsFor;
    this.onError = config.onError;
    if (typeof this.name !== "string" || this.name.trim() === "") throw new Error(`the name ${quote(this.name)} must be a string that is not blank`);
    labelled(this.name, () => check(config, this));
    this.limits = labelled(this.name, () => fillLimits(config.limits ?? {}));
    this.allowlist = config.allowlist && [...config.allowlist];
    this.caps = labelled(this.name, () => checkedCaps(config.caps));
    this.hooks = [...(config.hooks ?? [])];
    this.providers = (config.providers ?? []).map((provider) => ({ ...provider, actions: [...provider.actions] }));
    const { sectionTokenBudget: _, ...runLimits } = this.limits;
    this.settings = { toolName: this.toolName, ...runLimits, allowlist: this.allowlist && allowlistDigest(this.allowlist) };
    this.toolset = this.toolsetOf(config.tools ?? []);
    if (!toolsComeLater) labelled(this.name, () => this.toolset.checkCapNames(config.tools ? "" : "; a tool that comes later brings its own caps"));
  }

  toolsetOf(tools: readonly Tool[]): Toolset {
    return labelled(this.name, () => new Toolset(this, tools));
  }
}

/** The prompt section of a host with this Config. It needs no connection, and throws what `new Host` would. */
export function renderSection(config: Config): string {
  return new Setup(config).toolset.section();
}

export function labelled<T>(name: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    throw new Error(`${name}: ${asError(cause).message}`, { cause });
  }
}

/** A misspelt allowlist or hook list would otherwise grant more than was meant. */
export function checkKeys(what: string, given: unknown, known: readonly string[]): void {
  if (!isObject(given)) throw new Error(`the ${what}s must be an object`);
  const stray = Object.keys(given).find((key) => !known.includes(key));
  if (stray !== undefined) throw new Error(`there is no ${what} ${quote(stray)}; the ${what}s are ${known.join(", ")}`);
}

export function checkList(what: string, list: unknown, items: string, fits: (item: unknown) => boolean): void {
  if (list !== undefined && !(Array.isArray(list) && [...list].every(fits))) throw new Error(`${what} must be an array of ${items}`);
}

export function checkFunction(what: string, value: unknown): void {
  if (value !== undefined && typeof value !== "function") throw new Error(`${what} must be a function`);
}

export function checkPositive(what: string, value: number): void {
  if (!Number.isSafeInteger(value) || value <= 0) throw new Error(`${what} must be a positive integer, not ${quote(value)}`);
}

function check(config: Config, { toolName, tenant, pool }: Setup): void {
  checkKeys("option", config, CONFIG_KEYS);
  if (typeof toolName !== "string" || !/^[\w.-]{1,128}$/.test(toolName)) {
    throw new Error(`the tool name ${quote(toolName)} must be 1 to 128 letters, digits, "_", "-" or "."`);
  }
  checkName("tenant", tenant);
  if (pool !== undefined) checkName("pool", pool);
  checkList("allowlist", config.allowlist, "names", (name) => typeof name === "string");
  checkList("hooks", config.hooks, "functions", (hook) => typeof hook === "function");
  checkList("providers", config.providers, "{name, actions: [...]}", (provider) => isObject(provider) && Array.isArray(provider.actions));
  for (const flag of ["offerContinues", "guard"] as const) {
    if (typeof (config[flag] ?? false) !== "boolean") throw new Error(`${flag} must be true or false`);
  }
  if (config.maxWaitMs !== undefined) checkPositive("maxWaitMs", config.maxWaitMs);
  checkFunction("toolsFor", config.toolsFor);
  checkFunction("onError", config.onError);
}

function fillLimits(given: SomeLimits): Limits {
  const names = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];
  checkKeys("limit", given, names);
  const limits = { ...DEFAULT_LIMITS };
  for (const name of names) {
    const value = given[name];
    if (value === undefined) continue;
    checkPositive(name, value);
    limits[name] = value;
  }
  return limits;
}

function allowlistDigest(allowlist: readonly string[]): string {
  const byHex = new Map(allowlist.map((name) => [bytesToHex(encode(name)), name]));
  const names = [...byHex.keys()].sort().map((hex) => byHex.get(hex));
  const json = JSON.stringify(names).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
  return bytesToHex(sha256(encode(json)));
}
