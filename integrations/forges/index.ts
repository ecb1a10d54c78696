import type { ForgeKind } from '../../domain/forge/forge';
import type { Forge } from './forge';
import { Gitea } from './gitea';
import { GitHub } from './github';
import { GitLab } from './gitlab';
import type { Connection } from './http';

const FORGES: Record<ForgeKind, new (connection: Connection) => Forge> = {
  github: GitHub,
  gitlab: GitLab,
  gitea: Gitea,
};

export function connectForge(connection: Connection): Forge {
  return new FORGES[connection.kind](connection);
}
