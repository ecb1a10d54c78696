import type { Page } from '../../domain/common/page';
import { notFound } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { notFoundIn, type OrganisationScope } from '../../domain/common/shared';
import { chooseSecret } from '../../domain/secret/limits';
import { type SecretUse, usesOf, type WorkspaceSettings } from '../../domain/secret/uses';
import type { Db } from '../../store/database';
import { loadProfiles } from '../../store/profiles';
import { loadProjects } from '../../store/projects';
import { selectSecrets } from '../../store/secrets';
import { selectLatestDefinitions } from '../../store/workflows';
import { selectWorkspacesIn } from '../../store/workspaces';
import type { Services } from '../services';

export async function listSecretUses({ db }: Services, scope: Scope, name: string): Promise<Page<SecretUse>> {
  const settings = await settingsOf(db, scope);
  if (!chooseSecret(settings.secrets, [name])) throw notFound('secret', name);
  return { items: usesOf(name, settings), nextCursor: null };
}

/** In each workspace that has no secret of its own by that name. */
export async function listSharedSecretUses(
  { db }: Services,
  organisation: OrganisationScope,
  name: string,
): Promise<Page<SecretUse>> {
  if (!chooseSecret(await selectSecrets(db, organisation), [name])) {
    throw notFoundIn(organisation, 'secret', name);
  }
  const items: SecretUse[] = [];
  for (const { id: workspaceId, name: workspace } of await selectWorkspacesIn(
    db,
    organisation.organisationId,
  )) {
    const settings = await settingsOf(db, { workspaceId });
    if (!chooseSecret(settings.secrets, [name])?.shared) continue;
    items.push(...usesOf(name, settings).map((use) => ({ ...use, workspace })));
  }
  return { items, nextCursor: null };
}

async function settingsOf(db: Db, scope: Scope): Promise<WorkspaceSettings> {
  return {
    secrets: await selectSecrets(db, scope),
    projects: await loadProjects(db, scope),
    profiles: await loadProfiles(db, scope),
    workflows: await selectLatestDefinitions(db, scope),
  };
}
