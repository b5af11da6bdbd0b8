import type { ModelMessage } from "ai";
import type { Program } from "../host/program.js";
import { digest, encode } from "../wire/bytes.js";

const DIGITS = 16;

async function shortDigest(value: unknown): Promise<string> {
  return (await digest(encode(JSON.stringify(value)))).slice(0, DIGITS);
}

/** Every run of the conversation has an ID that starts with this. */
export async function runIdPrefix(conversation: string): Promise<string> {
  return `run-${await shortDigest(conversation)}-`;
}

/**
 * The same tool call finds the same run, in any process. Some providers number their calls anew in each response, so
 * the call's place in the chat counts too.
 */
export async function runId(conversation: string, toolCallId: string, messages: readonly ModelMessage[], program: Program): Promise<string> {
  const asked = messages.findLast(({ role }) => role === "user")?.content ?? "";
  const text = typeof asked === "string" ? asked : asked.map((part) => (part.type === "text" ? part.text : "")).join("");
  return (await runIdPrefix(conversation)) + (await shortDigest([toolCallId, messages.length, text, program]));
}
