// Writes testdata/node.json: what each line of testdata/cases.txt does in Node.
// Run it with Node 20 from the package's directory.
import { Console } from "node:console";
import { readFileSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";

process.env.TZ = "UTC";
if (new Intl.NumberFormat().resolvedOptions().locale !== "en-US") throw new Error("run this with LC_ALL=en_US");

// Node's notation, on one line and with nothing cut.
const inspectOptions = { depth: null, maxArrayLength: null, maxStringLength: null, breakLength: Infinity, compact: true };

function outcome(source) {
  let logged = "";
  const stdout = new Writable({
    write(chunk, _, done) {
      logged += chunk;
      done();
    },
  });
  const run = new Function("console", `"use strict"; return (() => ${source})()`);
  try {
    const value = JSON.stringify(run(new Console({ stdout, inspectOptions })));
    return logged + (value ?? "");
  } catch (error) {
    return `throws ${error.name}`;
  }
}

const cases = readFileSync("testdata/cases.txt", "utf8").split(/\r?\n/).filter((line) => line !== "" && !line.startsWith("#"));
writeFileSync("testdata/node.json", `${JSON.stringify(Object.fromEntries(cases.map((source) => [source, outcome(source)])), null, 2)}\n`);
