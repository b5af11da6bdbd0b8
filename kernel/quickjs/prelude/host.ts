/** The node's side of the bridge (bridge.go). No program can reach this object. */
export interface Host {
  /** Gives the call's number, or a refusal. */
  callTool(name: string, args: string, stack: string, options: number): number | string;
  callAction(ref: string, args: string, stack: string, options: number): number | string;
  /** Gives the timer's ID, or a refusal. */
  setTimer(delayMS: number): number | string;
  clearTimer(id: number): void;
  log(line: string): void;
  /** Logs a warning, with the source line that the trace names. */
  warn(message: string, stack: string): void;
  returned(text: string | undefined, isJson: 0 | 1): void;
  fail(reason: string, message: string, stack: string): void;
  hasTool(name: string): boolean;
  hasAction(ref: string): boolean;
  /** These three give a JSON array. */
  toolNames(): string;
  actionNames(provider: string): string;
  payloadKeys(): string;
  payload(key: string): string | undefined;
  /** Gives a JSON array of names and descriptions. */
  search(query: string, limit: number): string;
  describe(name: string): string | undefined;
  random(bytes: number): ArrayBuffer;
  /** Keeps the program's own frames, at their places in its source. */
  mapStack(stack: string): string;
  /** Notes the integers that parsing some JSON has rounded, and gives a warning the first time. */
  noteParsed(json: string): string | undefined;
  /** Gives the reason to refuse a call, if the number may be an integer that was rounded. */
  checkNumber(name: string, number: string): string | undefined;
  /** Throws a TypeError if the function fails. */
  callGlobals(fn: string, arg: string): string;
}

export type Exports = Record<string, any>;

/** A module of package globals. */
export interface Module {
  name: string;
  globals: string[];
  methods: string[];
  run(require: (name: string) => Exports, host: Host["callGlobals"]): Exports;
}

// The parameters of the function that boot.go wraps around this bundle.
declare const $host: Host;
declare const $modules: Module[];

export const host = $host;
export const modules = $modules;
