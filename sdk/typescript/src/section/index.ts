// Tool catalogs and the prompt section. This renders the same bytes as the Go
// package `section`; the vectors in section/testdata hold both to that.
export { Catalog } from "./catalog.js";
export { TEXT_RESULTS, toolDescription, toolInputSchema, type SectionOptions } from "./render.js";
export type { ProviderSpec, Schema, ToolSpec } from "./spec.js";
