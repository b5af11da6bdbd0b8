// Names the Go programs that the tests run, and builds them when this file is run.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));
export const REPOSITORY = join(PACKAGE, "..", "..");

const built = (name: string): string => join(PACKAGE, "build", "bin", process.platform === "win32" ? `${name}.exe` : name);

export const FABRIC = process.env.FABRIC_BIN || built("fabric");
/** For the tests that need NATS with no node on it. */
export const NATS_SERVER = process.env.NATS_SERVER_BIN || built("nats-server");

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const build = (output: string, source: string): void => void execFileSync("go", ["build", "-o", output, source], { cwd: REPOSITORY, stdio: "inherit" });
  if (!process.env.FABRIC_BIN) build(FABRIC, "./cmd/fabric");
  if (!process.env.NATS_SERVER_BIN) build(NATS_SERVER, "github.com/nats-io/nats-server/v2");
}
