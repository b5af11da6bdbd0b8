// Names the program that the tests run, and builds it when this file is run.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PACKAGE = fileURLToPath(new URL("../../..", import.meta.url));
export const REPOSITORY = join(PACKAGE, "..", "..");
export const FABRIC = process.env.FABRIC_BIN || join(PACKAGE, "build", "bin", process.platform === "win32" ? "fabric.exe" : "fabric");

if (process.argv[1] === fileURLToPath(import.meta.url) && !process.env.FABRIC_BIN) {
  execFileSync("go", ["build", "-buildvcs=false", "-o", FABRIC, "./cmd/fabric"], { cwd: REPOSITORY, stdio: "inherit" });
}
