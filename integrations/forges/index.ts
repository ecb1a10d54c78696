import type { ForgeKind } from '../../domain/forge/forge';
import type { ForgeAccess } from '../../domain/forge/location';
import type { Forge } from './forge';
import { Gitea } from './gitea';
import { GitHub } from './github';
import { GitLab } from './gitlab';

const FORGES: Record<ForgeKind, new (access: ForgeAccess) => Forge> = {
  github: GitHub,
  gitlab: GitLab,
  gitea: Gitea,
};

export function connectForge(access: ForgeAccess): Forge {
  return new FORGES[access.kind](access);
}
