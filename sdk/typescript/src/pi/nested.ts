import type { NestedToolExecutionResult } from "@earendil-works/pi-durable";
import { HostFault, InterruptedError, Refusal, Unstarted } from "../host/errors.js";
import { ranBut } from "../host/output.js";
import { Output, type Call, type OutputImage } from "../host/tool.js";
import { isObject } from "../section/value.js";

/** The harness's codes for a call that it cut off, or lost, after the tool may have started. */
const MAY_HAVE_RUN = new Set(["interrupted", "restart_limit", "aborted", "faulted", "orphaned"]);
/** Those whose message tells of the harness's insides. */
const INTERNAL = new Set(["faulted", "orphaned"]);

/** Those for a call that its hooks or its checks turned away. */
const TURNED_AWAY = new Set(["blocked", "invalid_arguments"]);
/** That for a result that does not fit the tool's schema. */
const BAD_RESULT = "invalid_structured_output";

/** Turns the result of a nested call into a tool's return value, or throws its failure. */
export function outputOf(result: NestedToolExecutionResult, structured: boolean, call: Call): unknown {
  if (result.isError) throw failureOf(result, structured, call);
  if (structured) return result.structuredOutput;
  const images: OutputImage[] = [];
  const text = textOf(result.structuredOutput, (image) => {
    const placeholder = call.placeholder(images.length);
    images.push({ mimeType: image.mimeType, data: image.data, placeholder });
    return placeholder;
  });
  // The harness bounds a tool's text. The program must not take the part for the whole.
  const cuts = result.diagnostics.filter(({ code }) => code === "truncated").map(({ message }) => `\n[${message}]`);
  return new Output(text + cuts.join(""), images);
}

function failureOf({ diagnostics, structuredOutput }: NestedToolExecutionResult, structured: boolean, call: Call): Error {
  const cutOff = diagnostics.find(({ code = "" }) => MAY_HAVE_RUN.has(code));
  if (cutOff && call.effect) return new InterruptedError(cutOff.message);
  if (cutOff && INTERNAL.has(cutOff.code ?? "")) return new HostFault(new Error(cutOff.message));

  const errors = diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);
  const own = structured ? (errors.length > 0 ? "" : JSON.stringify(structuredOutput)) : textOf(structuredOutput, () => "[image]");
  const message = [own, ...errors].filter(Boolean).join("\n") || `Tool ${call.name} failed`;
  // A result that the harness wrote itself has no output.
  if (structuredOutput === undefined && diagnostics.some(({ code = "" }) => TURNED_AWAY.has(code))) return new Unstarted(message);
  // Only a Refusal is a firm failure in a recovery, and after a signal to stop.
  return new Refusal(call.effect && diagnostics.some(({ code }) => code === BAD_RESULT) ? ranBut(call, `its result was refused: ${message}`) : message);
}

/** The harness gives the output of a tool without a schema as a string, as one image, or as a list of both. */
function textOf(output: unknown, place: (image: OutputImage) => string): string {
  if (typeof output === "string") return output;
  const blocks = (Array.isArray(output) ? (output as unknown[]) : [output]).filter(isObject);
  return blocks.map((block) => (block.type === "image" ? place(block as unknown as OutputImage) : String(block.text ?? ""))).join("\n");
}
