import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CallToolResultSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { gateway, reference, scratch } from "./setup.mjs";

for (const kind of ["stdio", "http"]) {
  test(`the official client on ${kind}`, async (t) => {
    const dir = scratch();
    const { client, stop } = await gateway(
      kind,
      {
        all: reference("everything"),
        fs: { ...reference("filesystem", dir), fabric: { requireApproval: ["move_file"] } },
        memory: { ...reference("memory"), env: { MEMORY_FILE_PATH: join(dir, "memory.jsonl") } },
      },
      { elicitation: {} },
    );
    t.after(stop);
    const call = (code, options) => client.callTool({ name: "fabric_exec", arguments: { code, payloads: { dir } } }, undefined, options);
    const run = async (code, options) => {
      const { content, isError } = await call(code, options);
      assert.ok(!isError, content[0].text);
      return content[0].text;
    };

    await t.test("one program spans three servers", async () => {
      const text = await run(`
        const sum = await tools.all_get_sum({ a: 2, b: 3 });
        await tools.fs_write_file({ path: π.dir + "/sum.txt", content: sum });
        const { content } = await tools.fs_read_text_file({ path: π.dir + "/sum.txt" });
        await tools.memory_create_entities({ entities: [{ name: "sum", entityType: "fact", observations: [content] }] });
        return (await tools.memory_search_nodes({ query: "sum" })).entities[0].observations[0];`);
      assert.equal(text, "The sum of 2 and 3 is 5.");
      assert.equal(readFileSync(join(dir, "sum.txt"), "utf8"), text);
    });

    await t.test("the description declares the tools, and the rest can be found", async () => {
      const { tools } = await client.listTools();
      assert.deepEqual(tools.map((tool) => tool.name), ["fabric_exec", "fabric_result"]);
      assert.match(tools[0].description, /all_get_sum\(/);
      assert.match(await run(`return describeTool("fs_edit_file")`), /oldText: string/);
    });

    await t.test("structure, and the tool's own error", async () => {
      assert.equal(await run(`return typeof (await tools.all_get_structured_content({ location: "Chicago" })).temperature`), "number");
      assert.match(await run(`return tools.fs_read_text_file({ path: π.dir + "/none" }).catch(e => e.message)`), /^ENOENT/);
    });

    await t.test("an image comes back only with its placeholder", async () => {
      const { content } = await call(`return tools.all_get_tiny_image({})`);
      assert.deepEqual(content.map((block) => block.type), ["text", "image"]);
      assert.equal(Buffer.from(content[1].data, "base64").toString("latin1", 1, 4), "PNG");
      assert.equal((await call(`await tools.all_get_tiny_image({}); return "seen"`)).content.length, 1);
    });

    await t.test("a link to a resource can be followed", async () => {
      const text = await run(`
        const links = await tools.all_get_resource_links({ count: 2 });
        return tools.all_read_resource({ uri: /\\[resource (\\S+)\\]/.exec(links)[1] });`);
      assert.match(text, /^Resource \d/m);
    });

    await t.test("progress arrives, and a cancel stops the program", async () => {
      const code = `await tools.all_trigger_long_running_operation({ duration: 60 }); await tools.fs_write_file({ path: π.dir + "/late", content: "" });`;
      const abort = new AbortController();
      const onprogress = ({ message }) => message.includes("long-running") && abort.abort();
      await assert.rejects(call(code, { signal: abort.signal, onprogress }), /abort/i);
      const again = await call(code);
      assert.ok(again.isError);
      assert.match(again.content[0].text, /cancel/);
      assert.ok(!existsSync(join(dir, "late")));
    });

    const { tasks } = client.experimental;
    const runAsTask = async (args) => {
      const messages = await Array.fromAsync(tasks.callToolStream({ name: "fabric_exec", arguments: { ...args, payloads: { dir } } }));
      assert.ifError(messages.at(-1).error);
      assert.equal(messages[0].type, "taskCreated");
      return messages.at(-1).result;
    };

    await t.test("a task gives its result, a failure's too, and asks its user", async () => {
      const move = `await tools.fs_write_file({ path: π.dir + "/a", content: "" }); await tools.fs_move_file({ source: π.dir + "/a", destination: π.dir + "/b" });`;
      let asked = 0;
      client.setRequestHandler(ElicitRequestSchema, () => (asked++, { action: "accept", content: { approve: true } }));
      const failure = await runAsTask({ code: `${move} typo` });
      assert.ok(failure.isError);
      const { content } = await runAsTask({ code: `${move} return "moved"`, continues: failure._meta["fabricfleet/run"] });
      assert.match(content[0].text, /^moved/);
      assert.equal(asked, 1);
      assert.ok(!existsSync(join(dir, "a")));
      await assert.rejects(runAsTask({ code: "1", continues: "none" }), /no such run/);
    });

    await t.test("a task outlasts a request for its result, and can be cancelled", async () => {
      const stream = tasks.callToolStream({ name: "fabric_exec", arguments: { code: `await tools.all_trigger_long_running_operation({ duration: 61 })` } });
      const { taskId } = (await stream.next()).value.task;
      await assert.rejects(tasks.getTaskResult(taskId, CallToolResultSchema, { timeout: 200 }), /timed out/);
      assert.equal((await tasks.getTask(taskId)).status, "working");
      assert.equal((await tasks.cancelTask(taskId)).status, "cancelled");
      await assert.rejects(tasks.cancelTask(taskId), /ended already/);
      await assert.rejects(tasks.getTask("none"), /no task/);
    });

    await t.test("the user decides by elicitation", async () => {
      const answers = [{ approve: false, reason: "not yet" }, { approve: true }];
      client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
        assert.match(params.message, /fs_move_file\(.*moved\.txt/);
        return { action: "accept", content: answers.shift() };
      });
      const move = `return tools.fs_move_file({ source: π.dir + "/sum.txt", destination: π.dir + "/moved.txt" }).catch(e => e.message)`;
      assert.match(await run(move), /not yet/);
      assert.ok(!existsSync(join(dir, "moved.txt")));
      await run(move);
      assert.ok(existsSync(join(dir, "moved.txt")));
    });
  });
}
