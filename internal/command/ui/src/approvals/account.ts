// The sentences at the foot of a card: what a click did, what others did first, and what happens next.
import { type Child, h } from "../dom";
import { count, figure, moment } from "../format";
import { about } from "../session";
import type { Approvals } from "../types";
import type { Row } from "./row";

/** The last click on a card. If it is "unanswered", only the journal can tell whether it was recorded. */
export interface Attempt {
  wanted: "approved" | "denied";
  by: string;
  rows: Row[];
  fate: "sending" | "answered" | "refused" | "unanswered";
  /** Why it was refused. */
  problem?: string;
}

const namedCalls = 5;

export function failed(attempt: Attempt | undefined): boolean {
  return attempt !== undefined && attempt.fate !== "sending" && attempt.rows.some((row) => !row.mine);
}

function receipt({ wanted, rows, fate, problem }: Attempt): string {
  const recorded = rows.filter((row) => row.mine).length;
  const open = rows.filter((row) => row.waiting).length;
  if (fate === "refused") return open === rows.length ? `Nothing was recorded: ${problem}.` : "Nothing was recorded.";
  if (open > 0 && fate === "sending") return "Sending…";
  if (open > 0 && fate === "unanswered") return "No answer came, so your decision may or may not be recorded. This card will show it if it is, and sending it again is safe.";
  return [
    recorded > 0 && `You ${wanted} ${count(recorded, "call")}, and that is recorded.`,
    recorded < rows.length && `Your decision on ${count(rows.length - recorded, "call")} was not recorded.`,
  ].filter(Boolean).join(" ");
}

function fateOf({ standing: { state, decision }, question }: Row): Child {
  switch (state) {
    case "expired": return ["Expired: nobody decided by ", moment(question.expires), ", which is a denial."];
    case "withdrawn": return "Withdrawn: the run stopped or returned before anybody decided.";
    case "gone": return "Gone: the journal no longer holds what was shown.";
    default: return [`Already ${state} by ${decision!.by}`, decision!.at !== undefined && [" at ", moment(decision!.at)], decision!.reason && `: ${decision!.reason}`, "."];
  }
}

function settledElsewhere(rows: Row[]): Child[] {
  const groups = Map.groupBy(rows.filter((row) => !row.waiting && !row.mine), ({ standing }) => `${standing.state} ${standing.decision?.by}`);
  return [...groups.values()].map((group) => {
    const calls = group.length > namedCalls ? count(group.length, "call") : `Call${group.length > 1 ? "s" : ""} ${group.map((row) => row.held.call).join(", ")}`;
    return [group.length < rows.length && `${calls}: `, fateOf(group[0])];
  });
}

function prospect(waiting: Row[]): Child {
  const expires = waiting.reduce((first, row) => Math.min(first, row.question.expires), Infinity);
  return [
    about.signedIn ? ["You decide as ", h("b", {}, about.by), "."] : h("b", {}, "Sign in to decide: this tab lacks the page's token."),
    " If nobody decides by ", moment(expires), ", that is a denial.",
  ];
}

function progress(rows: Row[]): Child {
  const approved = rows.flatMap(({ standing }) => (standing.state === "approved" && standing.progress) || []);
  const counts = [...Map.groupBy(approved, (state) => state)].map(([state, calls]) => `${figure(calls.length)} ${state}`);
  return counts.length > 0 && `Approved calls: ${counts.join(", ")}. `;
}

function runState({ status, ended, stopping, wait }: Approvals, rows: Row[]): Child {
  if (ended) return `The run has ended as ${status}.`;
  if (stopping) return "The run is stopping.";
  if (wait?.for === "host") {
    return [
      h("b", {}, "The run needs a host"), " by ", moment(wait.expires),
      ". Have its host submit the same ID again, or add its --mcp and --require-approval to ", h("code", {}, wait.attach),
    ];
  }
  if (wait?.for === "engine") return ["The run needs a node with its engine by ", moment(wait.expires), "."];
  if (wait?.for === "sleep") return ["The run sleeps until ", moment(wait.expires), " at the latest."];
  if (rows.some(({ standing }) => standing.state === "approved" && standing.progress === "not started")) return "They start once the run's host answers.";
  return !rows.some((row) => row.waiting) && (wait ? "The run waits for a decision on other calls." : "The run is going on.");
}

/** `run` is undefined if it is no longer stored, or has not been read since the click. */
export function account(rows: Row[], run: Approvals | undefined, attempt: Attempt | undefined): Child {
  const waiting = rows.filter((row) => row.waiting);
  const next = run && [progress(rows), runState(run, rows)];
  const sentences = [attempt && h("span", { class: "receipt" }, receipt(attempt)), ...settledElsewhere(rows), next, waiting.length > 0 && prospect(waiting)];
  return sentences.map((sentence) => sentence && [sentence, " "]);
}
