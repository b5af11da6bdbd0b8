/** A JSON Schema. */
export type Schema = object | boolean;

/** Describes a tool, or one action of a provider. */
export interface ToolSpec {
  readonly name: string;
  readonly description?: string | undefined;
  readonly inputSchema?: Schema | null | undefined;
  readonly outputSchema?: Schema | null | undefined;
  /** Marks a call that does no harm if it runs twice. */
  readonly repeatable?: boolean | undefined;
  /** Marks a repeatable tool that changes nothing, so that its calls may leave before the results that led to them are stored. */
  readonly readAhead?: boolean | undefined;
  /** Marks an effect that changes nothing more if it runs again with the same arguments. The guard lets a program repeat it. */
  readonly idempotent?: boolean | undefined;
  /** Marks a tool that can be called but is not declared in the section. */
  readonly deferred?: boolean | undefined;
  /** Marks a tool that the section declares whatever its budget, even if it is deferred. */
  readonly pinned?: boolean | undefined;
}

/** A namespace of actions that a host grants. */
export interface ProviderSpec {
  readonly name: string;
  readonly description?: string | undefined;
  readonly actions: readonly ToolSpec[];
}
