import { z } from 'zod';

export const Id = z.guid('must be an id');
export const Timestamp = z.iso.datetime();
export const CommitId = z.string().regex(/^[0-9a-f]{40}$/, 'must be a full commit id');
export const WebUrl = z
  .url({ protocol: /^https?$/, normalize: true, error: 'must be an http(s) URL' })
  .max(2000);
export const BaseUrl = WebUrl.refine(
  (url) => !/[?#]|\/\/[^/]*@/.test(url),
  'must have no credentials, query or fragment',
);

export const Role = z.enum(['viewer', 'member', 'admin']);
export type Role = z.infer<typeof Role>;

/** Who is asking. Every query is scoped to the actor's workspace. */
export interface Actor {
  workspaceId: string;
  /** Null where a trigger acts. */
  userId: string | null;
  name: string;
  role: Role;
  /** The install's admin may name paths on the worker's machine. */
  isInstallAdmin: boolean;
}

export type Scope = Pick<Actor, 'workspaceId'>;

/** Applies a patch in which a field that is left out stays, and only `null` clears one. */
export function patched<T extends object>(current: T, changes: { [K in keyof T]?: T[K] }): T {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return { ...current, ...Object.fromEntries(given) };
}
