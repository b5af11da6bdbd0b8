// The pi-durable extension. It imports nothing from `node:`.
export { ENGINE as FABRIC_DURABLE_ENGINE } from "./engine.js";
export { createFabricExtension } from "./pi/extension.js";
export { FABRIC_DURABLE_DEFAULTS, FabricDurableRefusal } from "./pi/options.js";
export type {
  FabricDurableAction,
  FabricDurableActionEntry,
  FabricDurableErrorInfo,
  FabricDurableProvider,
  FabricExtensionOptions,
} from "./pi/options.js";
