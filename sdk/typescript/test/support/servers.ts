import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, type ConnectionOptions, type NatsConnection } from "@nats-io/transport-node";
import { FABRIC } from "./binaries.js";

let scratch: string | undefined;
const children = new Set<ChildProcess>();

process.once("SIGTERM", () => process.exit(1)); // The test runner's timeout.
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  if (scratch) rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
});

export function tempDir(): string {
  scratch ??= mkdtempSync(join(tmpdir(), "fabric-ts-"));
  return mkdtempSync(join(scratch, "t"));
}

export function tempFile(name: string, text: string): string {
  const path = join(tempDir(), name);
  writeFileSync(path, text);
  return path;
}

/** A process that does not outlive the tests. */
export class Process {
  readonly lines: string[] = [];
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;

  constructor(command: string, args: readonly string[]) {
    this.#child = spawn(command, args);
    children.add(this.#child);
    this.#closed = once(this.#child, "close").finally(() => children.delete(this.#child));
    for (const input of [this.#child.stdout!, this.#child.stderr!]) createInterface({ input }).on("line", (line) => this.lines.push(line));
  }

  /** Waits for a line of output, and gives the pattern's first group. */
  async says(pattern: RegExp): Promise<string> {
    const found = (): RegExpExecArray | undefined => this.lines.map((line) => pattern.exec(line)).find((match) => match !== null);
    await until(() => found() !== undefined || !children.has(this.#child));
    const match = found();
    if (!match) throw new Error(`the process ended without saying ${pattern}:\n${this.lines.join("\n")}`);
    return match[1] ?? match[0];
  }

  async kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.#closed;
  }
}

export interface Server {
  readonly url: string;
  readonly process: Process;
}

/** A real node with its embedded NATS. */
export async function startNode({ data = tempDir(), listen = "127.0.0.1:0", flags = [] as string[] } = {}): Promise<Server> {
  const fixed = ["node", "--data", data, "--listen", listen, "--log-format", "json", "--stop-with-stdin", "--host-grace", "1s"];
  const process = new Process(FABRIC, [...fixed, ...flags]);
  return { url: await process.says(/"the node is ready".*"url":"([^"]+)"/), process };
}

/** NATS with no node. */
export function startNats(): Promise<Server> {
  return startNode({ flags: ["--nats-only"] });
}

/** A node that also listens for WebSocket clients. */
export async function startWebSocketNode(): Promise<Server & { readonly webSocketUrl: string }> {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${(probe.address() as AddressInfo).port}`;
  await probe[Symbol.asyncDispose]();
  const node = await startNode({ flags: ["--nats-config", tempFile("nats.conf", `websocket { listen: "${address}", no_tls: true }`)] });
  return { ...node, webSocketUrl: `ws://${address}` };
}

export function dial(url: string, options: ConnectionOptions = {}): Promise<NatsConnection> {
  return connect({ servers: url, maxReconnectAttempts: -1, reconnectTimeWait: 100, ...options });
}

export async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + 90_000; !(await condition()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition.toString()}`);
  }
}

/** Rejects when the signal aborts, and never resolves. */
export function aborted(signal: AbortSignal | undefined): Promise<never> {
  return new Promise((_, reject) => {
    if (signal?.aborted) reject(signal.reason);
    signal?.addEventListener("abort", () => reject(signal.reason));
  });
}
