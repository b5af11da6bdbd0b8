// The entry for the Vercel AI SDK, and the only one that imports `ai`.
export { createFabric } from "./ai/fabric.js";
export type { Fabric, FabricOptions, TurnOptions } from "./ai/fabric.js";
