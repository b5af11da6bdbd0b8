// The host SDK. It imports nothing from `node:` and nothing from the pi packages.
export { ENGINE } from "./engine.js";
export { CancellationError } from "./host/cancel.js";
export type { Cancellation, RunSelection } from "./host/cancel.js";
export type { Cap } from "./host/caps.js";
export { DEFAULT_LIMITS, DEFAULT_NAME, DEFAULT_TENANT, DEFAULT_TOOL_NAME, renderSection } from "./host/config.js";
export type { Config, ErrorInfo, Limits } from "./host/config.js";
export { ClosedError, EndedError, InterruptedError, NotFoundError, Refusal, requireApproval, UnavailableError } from "./host/errors.js";
export { Host } from "./host/host.js";
export type { Decision, Definition, RunEvent, Stats } from "./host/host.js";
export { parseInput } from "./host/program.js";
export type { Program, Progress, RunOptions } from "./host/program.js";
export type { Result } from "./host/result.js";
export type { RunFilter, RunSummary } from "./host/runs.js";
export { defineTool, Output } from "./host/tool.js";
export type { Call, Hook, Provider, Tool } from "./host/tool.js";
export type { Toolset } from "./host/toolset.js";
export type { CallSummary, Image, Pending, Status, Verdict, Wait } from "./wire/messages.js";
