// A user's project: an empty directory into which the packed package is installed.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { PACKAGE } from "./binaries.js";
import { tempDir } from "./servers.js";

const MODULES = join(PACKAGE, "node_modules");

export class Project {
  readonly directory = tempDir();

  async install(): Promise<void> {
    const { devDependencies } = JSON.parse(readFileSync(join(PACKAGE, "package.json"), "utf8"));
    await this.#run("npm", ["pack", PACKAGE]);
    const [tarball] = readdirSync(this.directory);
    this.write("package.json", "{}");
    const others = ["@nats-io/transport-node", "@types/node", "zod"].map((name) => `${name}@${devDependencies[name]}`);
    await this.#run("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`, ...others]);
  }

  /** Links the optional peers, which would take long to install again. */
  addPi(): void {
    symlinkSync(join(MODULES, "@earendil-works"), this.path("node_modules/@earendil-works"), "junction");
  }

  addAi(): void {
    symlinkSync(join(MODULES, "ai"), this.path("node_modules/ai"), "junction");
  }

  path(name: string): string {
    return join(this.directory, name);
  }

  write(name: string, text: string): void {
    writeFileSync(this.path(name), text);
  }

  /** Saves a page's TypeScript blocks, each of which names its file in its first line. */
  saveExamples(page: string): string[] {
    return [...readFileSync(page, "utf8").matchAll(/^```ts\r?\n(?:\/\/ (\S+))?([^]*?)^```/gm)].map(([, name, code = ""]) => {
      if (!name) throw new Error(`an example in ${page} has no file name`);
      this.write(name, code);
      return name;
    });
  }

  async typeCheck(files: readonly string[], ...flags: string[]): Promise<void> {
    await this.node([join(MODULES, "typescript", "bin", "tsc"), "--noEmit", "--strict", "--module", "nodenext", "--types", "node", ...flags, ...files]);
  }

  node(args: readonly string[], env: Record<string, string> = {}): Promise<string> {
    return this.#run(process.execPath, args, env);
  }

  async #run(command: string, args: readonly string[], env: Record<string, string> = {}): Promise<string> {
    const running = promisify(execFile)(command, args, { cwd: this.directory, env: { ...process.env, ...env } });
    const { stdout } = await running.catch((error: Error & { stdout: string }) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)));
    return stdout;
  }
}
