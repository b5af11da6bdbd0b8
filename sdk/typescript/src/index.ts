// The host SDK. It imports nothing from `node:` and nothing from the pi packages.
export { ENGINE } from "./engine.js";
export { DEFAULT_LIMITS, DEFAULT_NAME, DEFAULT_TENANT, DEFAULT_TOOL_NAME, renderSection } from "./host/config.js";
export type { Config, ErrorInfo, Limits } from "./host/config.js";
export { ClosedError, Interrupted, NotFoundError, Refusal, requireApproval, UnavailableError } from "./host/errors.js";
export type { ApprovalRequest } from "./host/errors.js";
export { Host } from "./host/host.js";
export type { Decision, Definition, RequestOptions, Stats } from "./host/host.js";
export { parseInput } from "./host/program.js";
export type { Input, Program, Progress, RunOptions, SubmitOptions } from "./host/program.js";
export type { Result } from "./host/result.js";
export { Output } from "./host/tool.js";
export type { Args, Call, Hook, OutputImage, Provider, Tool } from "./host/tool.js";
export type { Toolset } from "./host/toolset.js";
export type { Image, Pending, RecordedDecision, Status } from "./wire/messages.js";
