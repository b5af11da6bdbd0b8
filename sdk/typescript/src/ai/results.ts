import { jsonSchema, type Tool as AiTool } from "ai";
import { NotFoundError } from "../host/errors.js";
import type { Host } from "../host/host.js";
import type { WaitOptions } from "../host/program.js";
import type { Result } from "../host/result.js";
import { runIdPrefix } from "./run-ids.js";

/** Lets a model see how a run went on after its tool call, so that it need not send the program again. */
export function resultTool(host: Host, name: string, conversation: string, waiting: WaitOptions): AiTool<{ id: string }, Result> {
  return {
    description: "Gives the result of a program that was still waiting or sleeping. It starts nothing.",
    inputSchema: jsonSchema({ type: "object", properties: { id: { type: "string", description: "The run's ID." } }, required: ["id"] }),
    toModelOutput: ({ output }) => modelOutput(output, name),
    async execute({ id }, { abortSignal: signal }) {
      const unknown = new Error(`There is no run ${JSON.stringify(String(id).slice(0, 80))} in this conversation. Use the ID exactly as it was given.`);
      if (!String(id).startsWith(await runIdPrefix(conversation))) throw unknown;
      return host.attach(id, { ...waiting, signal, leaveRunning: true }).catch((error: unknown) => Promise.reject(error instanceof NotFoundError ? unknown : error));
    },
  };
}

export function modelOutput({ id, text, images, isError, ended }: Result, resultName: string): Awaited<ReturnType<NonNullable<AiTool["toModelOutput"]>>> {
  // A run that goes on has not failed, and an error would invite the model to send it again.
  if (!ended) return { type: "text", value: `${text}\nLater, call ${resultName} with ${JSON.stringify({ id })} to get the result.` };
  if (isError) return { type: "error-text", value: text };
  if (images.length === 0) return { type: "text", value: text };
  const files = images.map(({ mimeType: mediaType, data }) => ({ type: "file", mediaType, data: { type: "data", data } }) as const);
  return { type: "content", value: [{ type: "text", text }, ...files] };
}
