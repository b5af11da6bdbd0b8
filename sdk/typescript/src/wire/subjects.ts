import { byteLength, isText, quote } from "./bytes.js";

const MAX_ID_BYTES = 200;

export type Operation = "submit" | "attach" | "status" | "cancel" | "decide" | "send" | "runs";

export const apiSubject = (tenant: string, operation: Operation): string => `fabric.${tenant}.api.${operation}`;
export const hostBox = (tenant: string, instance: string): string => `fabric.${tenant}.host.${instance}`;
export const poolSubject = (tenant: string, pool: string): string => `fabric.${tenant}.pool.${pool}`;
export const goodbyeSubject = (tenant: string, instance: string): string => `fabric.${tenant}.node.all.goodbye.${instance}`;
export const allRunsSubject = (tenant: string): string => `fabric.${tenant}.run.*`;

export function runSubject(tenant: string, id: string): string {
  const token = encodeURIComponent(id).replace(/[.!~*'()]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return `fabric.${tenant}.run.${token}`;
}

export function runOfSubject(subject: string): string {
  return decodeURIComponent(subject.slice(subject.lastIndexOf(".") + 1));
}

/** Keeps a reply from being aimed at a journal, at JetStream's API or at another tenant. */
export function mayReplyTo(tenant: string, subject: string | undefined): subject is string {
  if (subject?.startsWith("fabric.")) {
    return subject.startsWith(`fabric.${tenant}.node.`) || subject.startsWith(`fabric.${tenant}.host.`);
  }
  return !!subject && !subject.startsWith("$") && !subject.startsWith("fabric_");
}

/** Checks the name of a tenant or a pool, which stands in subjects as it is. */
export function checkName(what: string, name: unknown): void {
  if (typeof name !== "string" || !/^[\w-]{1,64}$/.test(name)) {
    throw new Error(`the ${what} ${quote(name)} must be 1 to 64 letters, digits, "_" or "-"`);
  }
}

export function checkId(what: string, id: unknown): void {
  if (!isText(id) || id === "" || byteLength(id) > MAX_ID_BYTES || /\p{Control}/u.test(id)) {
    throw new Error(`the ${what} ${quote(id)} must be 1 to ${MAX_ID_BYTES} bytes of UTF-8, without control characters`);
  }
}
