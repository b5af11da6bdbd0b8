// A scripted model, so that the example needs no key. Any of the AI SDK's models can take its place.
import { MockLanguageModelV4 } from "ai/test";

type Reply = Awaited<ReturnType<MockLanguageModelV4["doGenerate"]>>;

const program = (field: string): string => `const payment = await tools.pay({ cents: 4500 });
return await tools.ship({ receipt: payment.${field}.trim() });`;

function reply(part: Reply["content"][number]): Reply {
  return {
    content: [part],
    finishReason: { unified: part.type === "tool-call" ? "tool-calls" : "stop", raw: undefined },
    usage: { inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 }, outputTokens: { total: 0, text: 0, reasoning: 0 } },
    warnings: [],
  };
}

function send(input: { code: string; continues?: string | undefined }): Reply {
  return reply({ type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "fabric_exec", input: JSON.stringify(input) });
}

export const model = new MockLanguageModelV4({
  async doGenerate({ prompt }) {
    const output = prompt.flatMap((message) => (message.role === "tool" ? message.content : [])).findLast((part) => part.type === "tool-result")?.output;
    if (output?.type === "text") return reply({ type: "text", text: "The order is paid and shipped." });
    // The failure names the run to continue.
    if (output?.type === "error-text") return send({ code: program("receipt"), continues: /continues: "(.+?)"/.exec(output.value)?.[1] });
    return send({ code: program("reciept") });
  },
});
