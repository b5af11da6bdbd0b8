import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { fabric, startServer } from "./support.ts";

/** A program that asks to pay each amount at once. */
export function paying(...cents: number[]): string {
  return `await Promise.allSettled(${JSON.stringify(cents)}.map((cents) => tools.pay({ cents })))`;
}

/**
 * A tenant with its own page, and a host whose tools are `pay`, which needs approval, `wait`, `repeat` and `wire`,
 * which ends in doubt. With flags for a node it has its own fleet too. stage_test.go serves it.
 */
export async function tenant(name: string, nodeFlags?: string[]) {
  const ask = async (action: string, cue: object = {}): Promise<{ server: string; paid: number[] }> =>
    (await fetch(`${process.env.STAGE}/${name}/${action}`, { method: "POST", body: JSON.stringify(cue) })).json();
  const target = ["--server", (await ask("look", { nodeFlags })).server, "--tenant", name];
  const server = await startServer(...target);
  const [site, grant] = server.url.split("#");
  const command = (...args: string[]): string => fabric([...args, ...target]);
  return {
    target, server, site, command,
    /** The address of a view, with the token. */
    at: (view: string): string => `${site}${view}#${grant}`,
    /** Starts a run of each program, under its key. */
    submit: (programs: Record<string, string>, continues?: string) => ask("submit", { programs, continues }),
    /** Lets that many calls of `wait`, or payments that are `slow`, return. */
    release: (turns: number = 1) => ask("release", { turns }),
    cause: (fault: "close-host" | "kill-node" | "stop-nats" | "start-nats") => ask(fault),
    /** The cents of each payment that has started. */
    paid: async (): Promise<number[]> => (await ask("look")).paid.sort((a, b) => a - b),
    /** Returns once that many runs have the status. */
    async reach(status: string, runs: number): Promise<void> {
      for (let tries = 0; JSON.parse(command("runs", "--json", "--limit", "1000", "--status", status)).runs.length !== runs; tries++) {
        assert.ok(tries < 300, `${runs} runs did not become ${status}`);
        await setTimeout(100);
      }
    },
  };
}
