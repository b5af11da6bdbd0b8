// The prelude runs once, before the guest's image is taken. Its exports are the
// entries through which the host gives a program its inputs (boot.go).
import "./console";
import "./dates";
import "./payloads";
import "./random";
import "./slips";
import { report } from "./errors";
import { host } from "./host";
import { readsAsJson, resultText } from "./json";

export { grantProvider, rejectCall, resolveCall } from "./calls";
export { here, report } from "./errors";
export { parseExactly } from "./integers";
export { sourceOf } from "./marks";
export { fireTimer } from "./timers";

export async function start(program: () => Promise<unknown>): Promise<void> {
  try {
    const result = await program();
    host.returned(await resultText(result), readsAsJson(result) ? 1 : 0);
  } catch (thrown) {
    report(thrown);
  }
}
