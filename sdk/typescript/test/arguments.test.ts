// The check of arguments, on the cases that the Go SDK passes too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compile } from "../src/host/validate.js";
import { REPOSITORY } from "./support/binaries.js";

for (const { about, schema, takes = [], refuses = [] } of JSON.parse(readFileSync(join(REPOSITORY, "tests", "protocol", "arguments.json"), "utf8"))) {
  test(about, () => {
    const problem = compile(schema);
    for (const args of takes) assert.equal(problem(args), undefined);
    for (const [args, want] of refuses) assert.equal(problem(args), want);
  });
}
