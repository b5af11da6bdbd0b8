// An agent pays, trips over its own typo, continues, waits for an approval, and has paid once.
import { createFabric } from "@fabricfleet/fabric/ai-sdk";
import { connect } from "@nats-io/transport-node";
import { generateText, isStepCount, tool } from "ai";
import { z } from "zod";
import { model } from "./model.mts";

const payments: number[] = [];
const tools = {
  pay: tool({
    description: "Charges the customer's card.",
    inputSchema: z.object({ cents: z.int().positive() }),
    outputSchema: z.object({ receipt: z.string() }),
    execute: ({ cents }) => ({ receipt: `R-${payments.push(cents)}` }),
  }),
  ship: tool({
    description: "Sends the parcel.",
    inputSchema: z.object({ receipt: z.string(), speed: z.enum(["standard", "express"]).default("standard") }),
    execute: ({ receipt, speed }) => `shipped ${receipt}, ${speed}`,
  }),
};

const nats = await connect({ servers: process.env.FABRIC_SERVER ?? "127.0.0.1:4222", maxReconnectAttempts: -1 });
const fabric = await createFabric(nats, { tools, toolApproval: { ship: "user-approval" } });

const { text, steps } = await generateText({
  model,
  prompt: "Charge 45 euros, and ship the order.",
  stopWhen: isStepCount(5),
  tools: fabric.tools({
    conversation: crypto.randomUUID(),
    // A real application would ask a person here.
    onWaiting: ({ id, pendingCalls }) => fabric.host.approve(id, { calls: pendingCalls, by: "the example" }),
  }),
});

for (const { output } of steps.flatMap((step) => step.staticToolResults)) console.log(`[${output.status}] ${output.text}\n`);
console.log(text);
console.log(`Payments: ${payments.join(", ")}`);

await fabric.host.close();
await nats.close();
