// The standard host of tests/protocol/README.md.
import { InterruptedError, Output, Refusal, requireApproval, type Call, type Config, type Tool } from "../../src/index.js";
import { aborted } from "./servers.js";

export class Standard {
  readonly gate = Promise.withResolvers<void>();
  readonly counts: Record<string, number> = {};

  config(): Config {
    const outputSchema = { type: "object" };
    const fails = (error: Error) => () => Promise.reject(error);
    const hold = async (_: unknown, call: Call): Promise<string> => {
      await Promise.race([this.gate.promise, aborted(call.signal)]).catch((error: unknown) => {
        this.#add("stopped");
        throw error;
      });
      return "released";
    };
    const tools: Tool[] = [
      {
        name: "charge",
        outputSchema,
        inputSchema: { type: "object", properties: { cents: { type: "integer" } }, required: ["cents"] },
        run: ({ cents }) => ({ charged: cents }),
      },
      { name: "hold", run: hold },
      { name: "peek", repeatable: true, run: hold },
      { name: "look", readAhead: true, run: () => "seen" },
      { name: "echo", repeatable: true, outputSchema, run: (args) => args },
      { name: "whoami", repeatable: true, outputSchema, run: (_, { key, conversation, scope }) => ({ key, conversation, scope }) },
      { name: "big", run: ({ bytes }) => "x".repeat(bytes) },
      { name: "picture", repeatable: true, run: () => new Output("a dot", [{ mimeType: "image/png", data: "AQID" }]) },
      { name: "decline", run: fails(new Error("card declined")) },
      { name: "mute", run: fails(new Error()) },
      { name: "lost", run: fails(new InterruptedError()) },
      { name: "refund", needsApproval: true, run: () => "refunded" },
      {
        name: "pay",
        run: () => "paid",
        recover: ({ known }, { key }) => {
          this.#add("recover");
          if (!known) throw new Error("no record");
          return `recovered ${key}`;
        },
      },
    ];
    const actions: Tool[] = [
      { name: "add", run: () => {} },
      { name: "refuse", run: fails(new Refusal("notes are read-only")) },
      { name: "break", run: fails(new Error("open /srv/notes: no space")) },
    ];
    return {
      tools: this.#counted([...tools, { name: "hidden", run: () => "secret" }]),
      allowlist: tools.map(({ name }) => name),
      providers: [{ name: "notes", actions: this.#counted(actions) }],
      hooks: [
        async ({ args: { hook } }) => {
          this.#add("hook");
          if (hook === "refuse") throw new Refusal("not for you");
          if (hook === "break") throw new Error("the ledger is down");
          if (hook === "slow") await this.gate.promise;
          return hook === "approve" ? requireApproval("a large sum") : undefined;
        },
      ],
    };
  }

  #add(counter: string): void {
    this.counts[counter] = (this.counts[counter] ?? 0) + 1;
  }

  #counted(tools: readonly Tool[]): Tool[] {
    return tools.map((tool) => ({ ...tool, run: (args, call) => (this.#add(call.name), tool.run(args, call)) }));
  }
}
