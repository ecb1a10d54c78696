import type { Organisation, OrganisationWorkspace } from '../domain/people/organisation';
import { openSession, type Program, type Session } from './session';

export type OrganisationSession = Session & { organisation: Organisation };

/** The organisation that `--organisation` names, or else the one of the workspace in use. */
export async function openOrganisation(program: Program): Promise<OrganisationSession> {
  const session = openSession(program);
  const { client } = session;
  const wanted = program.opts().organisation ?? (await client.me()).workspace.organisationId;
  const { items } = await client.call('GET /organisations');
  // An id comes first, since any owner can name their organisation after another's id.
  const byId = items.find(({ id }) => id === wanted);
  const [organisation, other] = byId ? [byId] : items.filter(({ name }) => name === wanted);
  if (!organisation) {
    throw new Error(`No organisation matches "${wanted}". \`runtree organisation\` lists yours.`);
  }
  if (other) throw new Error(`Several organisations are named "${wanted}". Give the id of one.`);
  return { ...session, organisation };
}

export async function findWorkspace(
  { client, organisation }: OrganisationSession,
  name: string,
): Promise<OrganisationWorkspace> {
  const { items } = await client.call('GET /organisations/:id/workspaces', organisation.id);
  const found = items.find((each) => each.name === name.trim().toLowerCase());
  if (found) return found;
  throw new Error(
    `${organisation.name} has no workspace "${name}". \`runtree organisation workspaces\` lists them.`,
  );
}
