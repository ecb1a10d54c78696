import type { Page } from '../../domain/common/page';
import { notFound } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { type SecretUse, usesOf } from '../../domain/secret/uses';
import { loadProfiles } from '../../store/profiles';
import { loadProjects } from '../../store/projects';
import { selectSecrets } from '../../store/secrets';
import { selectLatestDefinitions } from '../../store/workflows';
import type { Services } from '../services';

export async function listSecretUses({ db }: Services, scope: Scope, name: string): Promise<Page<SecretUse>> {
  const secrets = await selectSecrets(db, scope);
  if (!secrets.some((secret) => secret.name === name)) throw notFound('secret', name);
  const items = usesOf(name, {
    secrets,
    projects: await loadProjects(db, scope),
    profiles: await loadProfiles(db, scope),
    workflows: await selectLatestDefinitions(db, scope),
  });
  return { items, nextCursor: null };
}
