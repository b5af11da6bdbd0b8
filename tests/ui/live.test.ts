// browser_test.go starts this, with a fleet that has no runs. The tests mostly wait, so a few go at once.
import { describe } from "node:test";
import { devices } from "./devices.ts";
import { doubts } from "./doubts.ts";
import { inbox } from "./inbox.ts";
import { liveRun } from "./run.ts";

describe("live runs", { concurrency: 3 }, () => {
  inbox();
  doubts();
  liveRun();
  devices();
});
