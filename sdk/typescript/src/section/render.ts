import { groupedNames, nameList, withinBudget, type Candidate } from "./budget.js";
import { declarations } from "./declare.js";
import type { ProviderSpec } from "./spec.js";

const DEFAULT_TOOL_NAME = "fabric_exec";
const DEFAULT_TOKEN_BUDGET = 3000;
const CHARS_PER_TOKEN = 4;
/** As much of a tool's description as every client shows its model. */
const UNCUT_CHARS = 2000;
/** Room for the words around a list of names, and for a gateway's notice before it. */
const LIST_OVERHEAD = 190;

/** Shapes the prompt section. Zero means the same as absent. */
export interface SectionOptions {
  /** What the model calls. The default is fabric_exec. */
  readonly toolName?: string | undefined;
  /** The room for the tools' declarations, at 4 characters a token. The default is 3000. */
  readonly tokenBudget?: number | undefined;
  /** Told to the model, if given. */
  readonly timeoutMs?: number | undefined;
  /** Told to the model, if given. */
  readonly maxResultChars?: number | undefined;
  /** Says that the tool has the arguments `continues` and `again`. */
  readonly offerContinues?: boolean | undefined;
  /** Declares `fabric.sleep` and `fabric.waitFor`, if given. */
  readonly maxWaitMs?: number | undefined;
  /** The line that tells the model of its caps, if it has any. */
  readonly caps?: string | undefined;
}

const HOW_TO_CONTINUE =
  " If a program fails, send the whole corrected program with `continues` set to the failed run's ID: " +
  "calls that already ran then return their results and do not run twice. Name a tool in `again` only to redo its calls on purpose.";

/** The description of the tool that runs programs. */
export function toolDescription(toolName?: string, offerContinues = false): string {
  return (
    "Run one TypeScript program that calls tools, in place of many separate tool calls. " +
    "`code` is the body of an async function: call `await tools.<name>(args)` and `return` what you need to see. " +
    `Use ${toolName || DEFAULT_TOOL_NAME} to chain calls, run them in parallel, or filter large results. ` +
    "In a program, `searchTools(query)` finds tools and `describeTool(name)` gives a declaration." +
    (offerContinues ? HOW_TO_CONTINUE : "")
  );
}

/** The JSON Schema of that tool's arguments. */
export function toolInputSchema(offerContinues = false): { type: "object"; properties: Record<"code" | "payloads", object>; required: string[] } {
  return {
    type: "object",
    properties: {
      code: { type: "string", description: "The body of an async TypeScript function. Top-level await and return work. No imports." },
      payloads: {
        type: "object",
        additionalProperties: { type: "string" },
        description: "Strings that the program reads as π.<key>. Put long or quote-heavy text here, not in code.",
      },
      ...(offerContinues && {
        continues: {
          type: "string",
          description: "The ID of the failed run that this program corrects. Keep the calls that ran, with the same arguments. Leave it out for a new task.",
        },
        again: {
          type: "array",
          items: { type: "string" },
          description:
            "Tools whose earlier calls should really run again, such as a navigation or a file's write. " +
            "Never a payment or a message, unless the user wants a second one.",
        },
      }),
    },
    required: ["code"],
  };
}

export const TEXT_RESULTS = "A tool declared as `Promise<unknown>` gives its text as a string (`JSON.parse` it if it is JSON).";

/** These come before the tools' names, and the guide after them. */
const ESSENTIALS =
  "- `code` is the body of an async function. " +
  "You see only what it returns or logs with `console.log`, so filter large results.\n" +
  "- `await tools.<name>(args)` takes one object. " + TEXT_RESULTS +
  " A failed call throws an `Error`.";

const GUIDE =
  "- `await` and `return` work at the top level. `describeTool(name)` gives a tool's full declaration.\n" +
  "- Run independent calls together with `Promise.all`, or `Promise.allSettled` to survive failures.\n" +
  "- Put long or quote-heavy text in `payloads` and read it as `π.<key>`.\n" +
  "- There is no `import`, `require`, `fetch`, `process` or file system: only tools reach the outside. " +
  "Standard JavaScript, `setTimeout` and `URL` work. No variable outlives its program.\n" +
  "- Nothing is rolled back. After an error, check the calls listed with it before you repeat any.";

const HOW_TO_FIND =
  " not declared here. Look with `searchTools()` before you conclude that a tool is missing: " +
  '`await searchTools("keywords")` gives `{name, description}` entries, best first, ' +
  "and `await describeTool(name)` gives the declaration.";

/** `toolCount` counts the deferred tools too. */
export function renderSection(
  ranked: readonly Candidate[],
  toolCount: number,
  providers: readonly ProviderSpec[],
  options: SectionOptions,
): string {
  const name = options.toolName || DEFAULT_TOOL_NAME;
  const caps = options.caps ? `\n- ${options.caps}` : "";
  const lead = `\`${name}\` runs one TypeScript program in a sandbox. Prefer it when a task takes several tool calls.\n\n${ESSENTIALS}\n`;
  const head = `${GUIDE}${limits(options)}${waits(options)}${caps}`;
  const budget = options.tokenBudget || DEFAULT_TOKEN_BUDGET;
  const shown = withinBudget(ranked, budget * CHARS_PER_TOKEN);
  const parts: string[] = [];
  const code = declarations(shown, providers);
  if (code !== "") {
    const fence = fenceFor(code);
    parts.push(`${fence}ts\n${code}\n${fence}`);
  }
  if (providers.length > 0) parts.push(providerLine(providers));
  const hidden = toolCount - shown.length;
  const names = nameList(ranked.slice(shown.length), hidden, budget);
  const named = names && `\nNot declared: ${names}.`;
  if (hidden === 1) parts.push(`1 more tool can be called but is${HOW_TO_FIND}${named}`);
  if (hidden > 1) parts.push(`${hidden} more tools can be called but are${HOW_TO_FIND}${named}`);
  if (toolCount === 0) parts.push("`tools` is empty in this conversation.");

  // The section may follow the tool's description, which some clients cut short.
  const rest = `${head}\n\n${parts.join("\n\n")}`;
  const room = UNCUT_CHARS - `${toolDescription(name, options.offerContinues)}\n\n${lead}`.length;
  const early = rest.length > room ? groupedNames(ranked, toolCount, room - LIST_OVERHEAD) : "";
  return `${lead}${early && `- In \`tools\`${early}.\n`}${rest}`;
}

function limits({ timeoutMs = 0, maxResultChars = 0 }: SectionOptions): string {
  let text = "";
  if (timeoutMs > 0) text += ` A program may take ${timeoutMs / 1000} s, its calls included.`;
  if (maxResultChars > 0) text += ` Output over ${maxResultChars} characters is cut.`;
  return text && `\n-${text}`;
}

function waits({ maxWaitMs = 0 }: SectionOptions): string {
  if (maxWaitMs <= 0) return "";
  return (
    "\n- `await fabric.sleep(ms)` pauses. `await fabric.waitFor(name, {timeoutMs})` gives the JSON of the next event of that name " +
    `that is sent to the run, and throws at the timeout. These waits do not count as the program's time, and may total ${spellDuration(maxWaitMs)}.`
  );
}

/** Uses the largest unit that gives a whole number. */
export function spellDuration(ms: number): string {
  for (const [unit, length] of Object.entries({ day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1000 })) {
    if (ms % length === 0) return ms === length ? `1 ${unit}` : `${ms / length} ${unit}s`;
  }
  return `${ms} ms`;
}

function providerLine(providers: readonly ProviderSpec[]): string {
  const entries = providers.map(({ name, description = "" }) => {
    const line = description.trim().replace(/\s+/g, " ");
    return line === "" ? `\`${name}\`` : `\`${name}\` (${line})`;
  });
  return `Providers, called as \`await <provider>.<action>(args)\`: ${entries.join(", ")}.`;
}

/** A Markdown fence that no description inside the code can close. */
function fenceFor(code: string): string {
  const runs: readonly string[] = code.match(/`{3,}/g) ?? [];
  return "`".repeat(1 + runs.reduce((longest, run) => Math.max(longest, run.length), 2));
}
