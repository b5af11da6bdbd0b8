// The application that the restart tests kill. Its tools keep a ledger in a file, which outlives the process.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createFabricExtension, type FabricExtensionOptions } from "../../src/durable-extension.js";
import { Pi, textTool } from "./pi.js";
import { aborted, dial } from "./servers.js";

export const SHOP = fileURLToPath(import.meta.url);

export function ledger(directory: string): string[] {
  const file = join(directory, "ledger");
  return existsSync(file) ? readFileSync(file, "utf8").trimEnd().split("\n") : [];
}

/** A call with the argument `hang` does not finish until `gate` does. */
export function openShop(directory: string, options: FabricExtensionOptions, gate: Promise<unknown>): Promise<Pi> {
  const work = async (name: string, { hang }: { hang?: boolean }, signal: AbortSignal | undefined): Promise<string> => {
    appendFileSync(join(directory, "ledger"), `${name} started\n`);
    if (hang) await Promise.race([gate, aborted(signal)]);
    appendFileSync(join(directory, "ledger"), `${name} finished\n`);
    return `${name} ok`;
  };
  const tools = [
    textTool("look", (args, signal) => work("look", args, signal), { replay: "safe" }),
    textTool("charge", (args, signal) => work("charge", args, signal)),
  ];
  const fabric = createFabricExtension({
    providers: { notes: { actions: { add: (args, { context }) => work("add", args, context.abortSignal) } } },
    ...options,
  });
  return Pi.open(join(directory, "pi.db"), [{ name: "shop", tools }, fabric]);
}

if (process.argv[1] === SHOP) {
  const [url = "", directory = "", code = ""] = process.argv.slice(2);
  const pi = await openShop(directory, { nats: await dial(url) }, new Promise(() => {}));
  await pi.turn(code, { requestId: "turn" });
}
