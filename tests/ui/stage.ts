import { fabric } from "./support.ts";

const { NATS, STAGE } = process.env as Record<string, string>;

/** A tenant whose host has the tools `pay`, which needs approval, and `wait`. stage_test.go serves it. */
export function tenant(name: string) {
  const ask = async (action: string, body?: unknown) => (await fetch(`${STAGE}/${name}/${action}`, { method: "POST", body: JSON.stringify(body) })).json();
  return {
    /** Starts a run of each program, under its key. */
    submit: (programs: Record<string, string>): Promise<void> => ask("submit", programs),
    /** Lets `wait`, and payments that are `slow`, return. */
    release: (): Promise<void> => ask("release"),
    /** The cents of each payment that has started. */
    paid: async (): Promise<number[]> => (await ask("paid")).sort((a: number, b: number) => a - b),
    command: (...args: string[]): string => fabric([...args, "--server", NATS, "--tenant", name]),
  };
}
