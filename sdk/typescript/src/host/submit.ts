import { asError, type Stop } from "../stop.js";
import { Disconnected } from "../wire/connection.js";
import { NoResponders } from "../wire/courier.js";
import { withField, type State } from "../wire/messages.js";
import type { Setup } from "./config.js";
import { NotFoundError, UnavailableError } from "./errors.js";
import type { Instance } from "./instance.js";
import { checkProgram, type Program, type RunOptions } from "./program.js";
import { ACKNOWLEDGE_MS, codeOf, request, retry, tryOnce, TRY_MS, type Try } from "./requests.js";
import { internalText, resultOf, type Result } from "./result.js";
import type { Toolset } from "./toolset.js";
import { Waiter } from "./waiter.js";

const OVERLOADED = "the fleet is overloaded";
const TOO_OLD = "the fleet's nodes are too old for continuing, the guard, caps or long waits, and must be upgraded";

/** Submits a program. It gives a Waiter if a node acknowledged it, and otherwise what the model is to read. */
export async function submit(instance: Instance, given: Program, options: RunOptions, caller: Stop): Promise<Waiter | Result> {
  const { toolName } = instance.setup;
  const id = given?.id ?? crypto.randomUUID();
  const refused = (cause: unknown): Result =>
    resultOf(toolName, id, { status: "refused", text: `${toolName} did not run the program: ${asError(cause).message}` });
  try {
    checkProgram({ ...given, id }, instance.setup.offerContinues);
  } catch (thrown) {
    return refused(thrown);
  }
  const program = {
    id,
    code: given.code,
    payloads: { ...given.payloads },
    conversation: given.conversation || undefined,
    scope: { ...given.scope },
    continues: given.continues || undefined,
    again: given.again?.length ? [...given.again] : undefined,
    timeoutMs: given.timeoutMs,
  };

  const offer = new Offer(instance, program, options);
  let waiter: Waiter | undefined;
  try {
    waiter = new Waiter(instance, id, { conversation: program.conversation, scope: program.scope }, options);
    const state = await offer.make(caller);
    // A refusal without a hash says nothing of the run that has the ID.
    if (state.status === "refused" && !state.hash) return waiter.result(state);
    waiter.acknowledge(state);
    return waiter;
  } catch (thrown) {
    if (["invalid", "full", "purged"].includes(codeOf(thrown) ?? "")) return refused(thrown);
    if (thrown instanceof NotFoundError) {
      const text = `${toolName} could not resume after an interruption: the fleet no longer has its journal.\nCalls that it had started may have run.`;
      return resultOf(toolName, id, { status: "refused", text });
    }
    if (waiter && caller.ended) return await waiter.withdraw(offer.inDoubt);
    instance.runs.abandon(id);
    instance.resting.drop(id);
    instance.report(asError(thrown), { conversation: program.conversation, run: id });
    let text = internalText(toolName);
    if (offer.obstacle && thrown instanceof UnavailableError) {
      waiter?.leave();
      if (!offer.inDoubt && (given.id == null || (await isAbsent(instance, id, caller)))) return refused(`${offer.obstacle}; send it again later`);
      text = `${toolName} was not acknowledged in time, because ${offer.obstacle}. The program may not have run.`;
    }
    return resultOf(toolName, id, { status: "internal", text: text + (waiter?.effects.text() ?? "") });
  } finally {
    if (waiter?.stage !== "acknowledged") waiter?.leave();
  }
}

/** Whether a node says that no run has the ID. An earlier submission may have started one, which "busy" does not rule out. */
function isAbsent(instance: Instance, id: string, caller: Stop): Promise<boolean> {
  return request(instance, "status", id, () => ({}), caller, TRY_MS).then(() => false, (thrown) => thrown instanceof NotFoundError);
}

/** A program with its policy and settings. One that an old node would run wrongly takes a form that such a node refuses. */
function fieldsOf({ id, timeoutMs, ...content }: Program, { offerContinues, guard, maxWaitMs, settings }: Setup, { catalog, caps }: Toolset): object {
  // A model may spell a tool as its program does.
  const again = content.again?.map((name) => (catalog.tool(name) ?? catalog.tool(name.replace(/^tools\./, "")))?.name ?? name);
  const policy = { offerContinues: (offerContinues && content.conversation !== undefined) || undefined, guard: guard || undefined, maxWaitMs, caps: caps.length > 0 ? caps : undefined };
  const needs = [...(content.continues || again || guard ? ["repair"] : []), ...(maxWaitMs ? ["waits"] : []), ...(policy.caps ? ["caps"] : [])];
  return {
    ...(needs.length > 0 ? { run: id, needs } : { id }),
    ...content,
    again,
    policy: Object.values(policy).some(Boolean) ? policy : undefined,
    settings: timeoutMs ? { ...settings, timeoutMs } : settings,
  };
}

/** Sends a submission until a node answers it. */
class Offer {
  /** Whether the run may be stored although no node has said so. */
  inDoubt: boolean;
  /** Why nodes have turned it away. */
  obstacle: string | undefined;
  readonly #instance: Instance;
  readonly #program: Program & { readonly id: string };
  readonly #options: RunOptions;

  constructor(instance: Instance, program: Program & { readonly id: string }, options: RunOptions) {
    this.inDoubt = options.resume === true;
    this.#instance = instance;
    this.#program = program;
    this.#options = options;
  }

  async make(caller: Stop): Promise<State> {
    const instance = this.#instance;
    const { id, conversation, scope = {} } = this.#program;
    const { tools, trace, resume } = this.#options;
    const toolset = await instance.toolsFor(tools, conversation, scope);
    const { catalog } = toolset;
    const content = JSON.stringify({ ...fieldsOf(this.#program, instance.setup, toolset), catalogDigest: await catalog.digest(), trace });
    // Submitting an ID that the fleet has forgotten would start the program over.
    if (resume) await request(instance, "status", id, () => ({}), caller, Infinity);

    let withCatalog = false;
    const send: Try<State> = async (timeoutMs, stop) => {
      const json = withField(withField(content, "host", JSON.stringify(instance.identity())), "catalog", withCatalog ? catalog.text() : undefined);
      try {
        return await tryOnce(instance, "submit", json, timeoutMs + ((json.length >> 20) * TRY_MS) / 2, stop);
      } catch (thrown) {
        const code = codeOf(thrown);
        this.inDoubt ||= code === "unavailable" || (code === undefined && !(thrown instanceof NoResponders || thrown instanceof Disconnected));
        if (code === "busy") this.obstacle = OVERLOADED;
        if (code === "unsupported") this.obstacle ??= TOO_OLD;
        if (code !== "need-catalog" || withCatalog) throw thrown;
        withCatalog = true;
        return send(timeoutMs, stop);
      }
    };
    return retry(instance, caller, resume ? Infinity : ACKNOWLEDGE_MS, send);
  }
}
