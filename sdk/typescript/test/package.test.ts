// The tarball as a user gets it: on Node, in workerd, and under the type checker.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { gzipSync } from "node:zlib";
import { build, type BuildOptions } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { PACKAGE, REPOSITORY } from "./support/binaries.js";
import { Project } from "./support/project.js";
import { startWebSocketNode } from "./support/servers.js";

const project = new Project();
const [node] = await Promise.all([startWebSocketNode(), project.install()]);
after(() => node.process.kill());
const examples = [join(REPOSITORY, "docs", "typescript-host.md"), join(REPOSITORY, "docs", "protocol.md"), join(PACKAGE, "README.md")].flatMap((page) => project.saveExamples(page));

/** The bundler refuses a `node:` import, and a wasm file. */
async function bundle(input: BuildOptions): Promise<string> {
  const options: BuildOptions = { bundle: true, minify: true, format: "esm", platform: "browser", conditions: ["workerd"], absWorkingDir: project.directory };
  const { outputFiles } = await build({ ...input, ...options, write: false });
  return outputFiles![0]!.text;
}

function weigh(t: TestContext, what: string, script: string): void {
  const [plain, zipped] = [Buffer.from(script), gzipSync(script)].map(({ length }) => Math.round(length / 1000)) as [number, number];
  t.diagnostic(`${what}: ${plain} kB minified, ${zipped} kB with gzip`);
  const [, stated] = new RegExp(`^\\| ${what}[^|]*\\| (\\d+) kB`, "m").exec(readFileSync(join(REPOSITORY, "docs", "typescript-host.md"), "utf8")) ?? [];
  assert.ok(Math.abs(plain / Number(stated) - 1) < 0.2, `the bundle has ${plain} kB, and docs/typescript-host.md says ${stated}`);
}

async function post(script: string, body: string, durableObjects = {}): Promise<string> {
  const worker = new Miniflare(convertV4MiniflareOptions({
    script,
    modules: true,
    compatibilityDate: "2025-09-01",
    bindings: { FABRIC_SERVER: node.webSocketUrl },
    durableObjects,
    cf: false, // Or miniflare makes an outside request.
  }));
  try {
    return await (await worker.dispatchFetch("http://localhost/", { method: "POST", body })).text();
  } finally {
    await worker.dispose();
  }
}

test("the tarball holds the build, the README and the licence, and installs no optional peer", () => {
  assert.deepEqual(readdirSync(project.path("node_modules/@fabricfleet/fabric")).sort(), ["LICENSE", "README.md", "dist", "package.json"]);
  assert.ok(!existsSync(project.path("node_modules/@earendil-works")));
  assert.ok(!existsSync(project.path("node_modules/ai")));
});

test("without the optional peers, the examples and the declarations type-check, and the hosts run and exit", async () => {
  const env = { FABRIC_SERVER: node.url };
  await project.typeCheck(examples.filter((name) => name !== "harness.mts" && name !== "chat.mts"));
  const outputs = await Promise.all(["host.mts", "hello.mts", "smallest.mts"].map((name) => project.node([name], env)));
  assert.deepEqual(outputs, ["750\n", "Hello, world\n", 'fabric_exec: charged {"cents":500}\n']);
});

test("the manual's Worker runs a program with a tool call, without nodejs_compat", async (t) => {
  const script = await bundle({ entryPoints: ["worker.mts"] });
  // The payload and the tool's result each travel in parts.
  const code = "const text = await tools.greet({ name: π.name.slice(0, 131_060) }); return [text.slice(0, 9), text.length, π.name.length].join()";
  const input = { code, payloads: { name: "é".repeat(600_000) } };
  assert.equal(await post(script, JSON.stringify(input)), "Hello, éé,131067,600000");
  weigh(t, "This Worker", script);
});

test("the AI SDK's example type-checks, and pays once", async () => {
  project.addAi();
  for (const name of ["agent.mts", "model.mts"]) copyFileSync(join(REPOSITORY, "examples", "ai-sdk", name), project.path(name));
  const [output] = await Promise.all([
    project.node(["agent.mts"], { FABRIC_SERVER: node.url }),
    project.typeCheck(["agent.mts", "chat.mts"], "--skipLibCheck", "--allowImportingTsExtensions"),
  ]);
  assert.match(output, /^\[error\] [^]*reciept[^]*continues: [^]*\n\[ok\] shipped R-1, standard\n[^]*\nPayments: 4500\n$/);
});

test("with the pi packages", async (t) => {
  project.addPi();
  copyFileSync(join(PACKAGE, "test", "fixtures", "durable-object.mts"), project.path("durable-object.mts"));

  await t.test("the manual's harness type-checks", () => project.typeCheck(["durable-object.mts"], "--skipLibCheck"));

  await t.test("it runs a program in a Durable Object, without nodejs_compat", async (t) => {
    const script = await bundle({ entryPoints: ["durable-object.mts"] });
    const text = await post(script, "return words.count({ text: await tools.motto() })", { AGENTS: { className: "Agent", useSQLite: true } });
    assert.equal(text, JSON.stringify([{ type: "text", text: "3" }]));
    const contents = `export * from "@fabricfleet/fabric/durable-extension"; export { wsconnect } from "@nats-io/nats-core";`;
    weigh(t, "The extension", await bundle({ stdin: { contents, resolveDir: project.directory }, external: ["@earendil-works/*"] }));
  });

  await t.test("the exported names and their members are those of api.txt", async () => {
    const sections = readFileSync(join(PACKAGE, "api.txt"), "utf8").split(/^\[/m).slice(1);
    const checks = sections.flatMap((section) => {
      const [entry = "", ...lines] = section.trim().split(/\]?\r?\n/);
      const listed = lines.map((line) => line.split(/(:| =) /));
      const declarations = readFileSync(createRequire(project.path("package.json")).resolve(entry).replace(/\.js$/, ".d.ts"), "utf8");
      const exported = declarations.match(/^export .*/gm)!.flatMap((line) => /\{(.*)\}/.exec(line)?.[1]!.split(",") ?? [line]);
      assert.deepEqual(exported.map((name) => name.trim().split(" ").at(-1)).filter(Boolean).sort(), listed.map(([name]) => name));
      // A Record's literal must have every key, and no other.
      return listed.filter(([, kind]) => kind).map(([name, kind, members = ""]) => {
        const fields = members.split(" ").map((member) => `${member}: 0`).join();
        return `export const ${name}: Record<${kind === ":" ? "keyof " : ""}import("${entry}").${name}, 0> = { ${fields} };`;
      });
    });
    assert.equal(sections.length, 3);
    project.write("api.mts", checks.join("\n"));
    await project.typeCheck(["api.mts"], "--skipLibCheck");
  });
});
