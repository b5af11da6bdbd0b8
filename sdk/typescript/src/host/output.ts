import { byteLength, jsonOf } from "../wire/bytes.js";
import { stringifyExactly } from "../wire/integers.js";
import { MAX_RESULT_BYTES, type Answer, type Image } from "../wire/messages.js";
import { Output, type Call, type OutputImage } from "./tool.js";

export const HOST_CALL_FAILED = "Fabric host call failed";

const REST_TOO_LARGE = '{"omitted":"The rest of the result did not fit in 16 MiB."}';

export function failure(error: string): Answer {
  return { fate: "done", error };
}

/** The words by which a node knows that a failed effect took place. */
export function ranBut(call: Call, problem: string): string {
  return `${call.name} ran, but ${problem}`;
}

/** The failure for what a tool threw, whose message may be of any size. */
export function boundedFailure(call: Call, error: Error): Answer {
  const message = String(error.message);
  const size = byteLength(message);
  if (size > MAX_RESULT_BYTES) return tooLarge(call, "error", size);
  return error.cause instanceof Output ? { ...failure(message), rest: fitRest(error.cause.rest, size) } : failure(message);
}

function fitRest(rest: unknown, beside: number): string | undefined {
  const json = jsonOf(rest);
  return json !== undefined && beside + byteLength(json) > MAX_RESULT_BYTES ? REST_TOO_LARGE : json;
}

/** Turns what a tool returned into what the program is given. It throws if that is no JSON. */
export function answerOf(call: Call, structured: boolean, returned: unknown): Answer {
  const output = returned instanceof Output ? returned : new Output(returned, []);
  const json = typeof output.value === "string" ? undefined : stringifyExactly(output.value);
  let text = typeof output.value === "string" ? output.value : (json ?? "");

  const size = output.images.reduce((sum, image) => sum + imageBytes(image), byteLength(text));
  if (size > MAX_RESULT_BYTES) return tooLarge(call, "result", size);

  const images = output.images.map(({ mimeType, data, placeholder }, index): Image => {
    if (!placeholder) text += `${text && "\n"}${call.placeholder(index)}`;
    return { placeholder: placeholder || call.placeholder(index), mimeType, data };
  });
  const asValue = (structured || call.action) && typeof output.value !== "string" && (json !== undefined || text === "");
  return { fate: "done", value: asValue ? json : JSON.stringify(text), rest: fitRest(output.rest, size), images: images.length > 0 ? images : undefined };
}

/** A node could not read an answer that held a malformed image, and the call would never end. */
function imageBytes({ mimeType, data, placeholder = "" }: OutputImage): number {
  if (typeof mimeType !== "string" || typeof data !== "string" || typeof placeholder !== "string") {
    throw new Error("an image's mimeType, data and placeholder must be strings");
  }
  const padding = data.endsWith("==") ? 2 : data.endsWith("=") ? 1 : 0;
  if (data.length % 4 !== 0 || /[^A-Za-z0-9+/]/.test(data.slice(0, data.length - padding))) {
    throw new Error("an image's data must be base64, with padding and without line breaks");
  }
  return (data.length / 4) * 3 - padding;
}

function tooLarge(call: Call, what: string, size: number): Answer {
  return failure(ranBut(call, `its ${what} has ${size} bytes, and the limit is ${MAX_RESULT_BYTES} (16 MiB)`));
}
