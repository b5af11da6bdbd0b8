import { declareTool, toolKey } from "./declare.js";
import type { ToolSpec } from "./spec.js";

/** Matches a description that calls its own tool deprecated. */
const DEPRECATION = /DEPRECATED|(^|[.\n] *|[[(@])[Dd]eprecated/;

/** A tool that may be declared. */
export interface Candidate {
  /** Its place in the catalog. */
  readonly index: number;
  readonly key: string;
  readonly member: string;
  /** Orders the claims to room: 0 if it is pinned, 2 if it is deprecated, and otherwise 1. */
  readonly rank: number;
}

/** The tools that may be declared: by rank, and then shortest first. */
export function rankTools(tools: readonly ToolSpec[], ownsIdentifier: (tool: ToolSpec) => boolean): Candidate[] {
  const candidates = tools.flatMap((tool, index) => {
    if (tool.deferred && !tool.pinned) return [];
    const key = toolKey(tool, ownsIdentifier(tool));
    return [{ index, key, member: declareTool(tool, key), rank: tool.pinned ? 0 : DEPRECATION.test(tool.description ?? "") ? 2 : 1 }];
  });
  return candidates.sort((a, b) => a.rank - b.rank || a.member.length - b.member.length);
}

function inCatalogOrder(candidates: readonly Candidate[]): Candidate[] {
  return candidates.toSorted((a, b) => a.index - b.index);
}

/** The declarations of the first of the ranked tools, in the catalog's order. */
export function withinBudget(ranked: readonly Candidate[], chars: number): string[] {
  return inCatalogOrder(ranked.filter(({ member, rank }) => (chars -= member.length) >= 0 || rank === 0)).map(({ member }) => member);
}

/** Names as many of the tools as fit, in the catalog's order, and counts the rest of the total. It is empty if none fits. */
export function nameList(ranked: readonly Candidate[], total: number, chars: number): string {
  const names = inCatalogOrder(ranked.filter(({ key }) => (chars -= `${key}, `.length) >= 0)).map(({ key }) => key);
  if (names.length > 0 && names.length < total) names.push(`and ${total - names.length} more`);
  return names.join(", ");
}

/** Splits an identifier after its first word, which is usually a server's name. */
function split(key: string): [prefix: string, rest: string] {
  const [, prefix = "", rest = key] = /^([A-Za-z0-9]+)_([\w$]+)$/.exec(key) ?? [];
  return [prefix, rest];
}

/** Like `nameList`, but spells a shared prefix once, and then says so. */
export function groupedNames(ranked: readonly Candidate[], total: number, chars: number): string {
  const seen = new Set<string>();
  const fitting = ranked.filter(({ key }) => {
    const [prefix, rest] = split(key);
    chars -= `${rest},`.length + (prefix === "" ? 1 : seen.has(prefix) ? 0 : `${prefix}_{} `.length);
    seen.add(prefix);
    return chars >= 0;
  });
  if (fitting.length === 0) return "";
  const groups = new Map<string, string[]>();
  for (const [prefix, rest] of inCatalogOrder(fitting).map(({ key }) => split(key))) groups.set(prefix, [...(groups.get(prefix) ?? []), rest]);
  let legend = "";
  const entries = [...groups].flatMap(([prefix, group]) => {
    if (prefix === "") return group;
    if (group.length === 1) return `${prefix}_${group.join()}`;
    legend = " (a_{b,c} is a_b and a_c)";
    return `${prefix}_{${group.join()}}`;
  });
  if (fitting.length < total) entries.push(`and ${total - fitting.length} more`);
  return `${legend}: ${entries.join(", ")}`;
}
