// What an owner does with the members of an organisation's workspaces. Anyone else has to accept an invitation first.
import type { Page } from '../../domain/common/page';
import { conflict, invalid, Refusal } from '../../domain/common/refusal';
import type { OrganisationInvitationInput, Person, RoleInput } from '../../domain/people/organisation';
import type { Invitation, NewInvitation } from '../../domain/people/people';
import type { Db } from '../../store/database';
import { deleteInvitation, deleteInvitationsTo, selectInvitationsIn } from '../../store/invitations';
import { lockMembers, selectNameHolders, upsertMember } from '../../store/members';
import {
  deleteOwner,
  insertOwner,
  lockOrganisations,
  selectOwnerIds,
  selectPeople,
} from '../../store/organisations';
import { checkName, offerMembership, refuseIfInvited } from '../people/invitations';
import { endMembership, giveRole } from '../people/members';
import type { Services } from '../services';
import { type AuditedCaller, recordInWorkspace } from './access';
import { lockWorkspaceIn } from './workspaces';

export async function listPeople({ db }: Services, organisationId: string): Promise<Page<Person>> {
  return { items: await selectPeople(db, organisationId), nextCursor: null };
}

/** Adds them to the workspace, if they are no member of it yet. */
export function setRole(
  { db }: Services,
  caller: AuditedCaller,
  organisationId: string,
  userId: string,
  input: RoleInput,
): Promise<Person> {
  return db.$transaction(async (tx) => {
    const person = await lockPerson(tx, organisationId, userId);
    const { id: workspaceId } = await lockWorkspaceIn(tx, organisationId, input.workspaceId, 'workspaceId');
    const isMember = person.memberships.some((each) => each.workspaceId === workspaceId);
    const { name } = isMember
      ? await giveRole(tx, { workspaceId, userId }, input.role)
      : await addMember(tx, person, { ...input, workspaceId });
    if (input.name && input.name !== name) throw invalid('name', `is ${name} there, and never changes`);
    await recordInWorkspace(tx, caller, workspaceId, {
      action: isMember ? "Change a member's role" : 'Add a member',
      subject: { id: userId, name },
      details: { role: input.role },
    });
    return lockPerson(tx, organisationId, userId);
  });
}

export function removeFromWorkspace(
  { db }: Services,
  caller: AuditedCaller,
  organisationId: string,
  { userId, workspaceId }: { userId: string; workspaceId: string },
): Promise<Person> {
  return db.$transaction(async (tx) => {
    const person = await lockPerson(tx, organisationId, userId);
    const workspace = await lockWorkspaceIn(tx, organisationId, workspaceId, 'workspaceId');
    await remove(tx, caller, workspace.id, userId);
    return person;
  });
}

/** Their account stays, with all that it has in other organisations. */
export function removeFromOrganisation(
  { db }: Services,
  caller: AuditedCaller,
  organisationId: string,
  userId: string,
): Promise<Person> {
  return db.$transaction(async (tx) => {
    const person = await lockPerson(tx, organisationId, userId);
    if (person.isOwner) await endOwnership(tx, organisationId, person);
    for (const { workspaceId } of person.memberships) await remove(tx, caller, workspaceId, userId);
    if (person.email) await deleteInvitationsTo(tx, organisationId, person.email);
    return person;
  });
}

export function addOwner(
  { db }: Services,
  caller: AuditedCaller,
  organisationId: string,
  userId: string,
): Promise<Person> {
  return db.$transaction(async (tx) => {
    const person = await lockPerson(tx, organisationId, userId);
    // The caller is one already, and must not make a group's ownership outlast the group.
    if (person.id !== caller.userId) await insertOwner(tx, organisationId, userId);
    return { ...person, isOwner: true };
  });
}

export function removeOwner({ db }: Services, organisationId: string, userId: string): Promise<Person> {
  return db.$transaction(async (tx) => {
    const person = await lockPerson(tx, organisationId, userId);
    if (!person.isOwner) throw conflict(`${person.name} is no owner.`);
    await endOwnership(tx, organisationId, person);
    return person;
  });
}

export function inviteAsOwner(
  services: Services,
  caller: AuditedCaller,
  organisationId: string,
  input: OrganisationInvitationInput,
): Promise<NewInvitation> {
  return services.db.$transaction(async (tx) => {
    const { id: workspaceId } = await lockWorkspaceIn(tx, organisationId, input.workspaceId, 'workspaceId');
    const author = { workspaceId, userId: caller.userId, invitedAs: 'owner' as const };
    const invitation = await offerMembership(services, tx, author, input);
    const details = { email: input.email, role: input.role };
    await recordInWorkspace(tx, caller, workspaceId, {
      action: 'Invite someone',
      subject: invitation,
      details,
    });
    return invitation;
  });
}

export async function listInvitationsIn({ db }: Services, organisationId: string): Promise<Page<Invitation>> {
  return { items: await selectInvitationsIn(db, organisationId), nextCursor: null };
}

export function withdrawAsOwner(
  { db }: Services,
  caller: AuditedCaller,
  organisationId: string,
  id: string,
): Promise<Invitation> {
  return db.$transaction(async (tx) => {
    const subject = (await selectInvitationsIn(tx, organisationId)).find((each) => each.id === id);
    if (!subject) throw new Refusal('not_found', `There is no invitation ${id} in this organisation.`);
    await recordInWorkspace(tx, caller, subject.workspaceId, { action: 'Withdraw an invitation', subject });
    return deleteInvitation(tx, subject, id);
  });
}

async function lockPerson(tx: Db, organisationId: string, userId: string): Promise<Person> {
  await lockOrganisations(tx);
  const [person] = await selectPeople(tx, organisationId, userId);
  if (!person) throw new Refusal('not_found', `There is no member ${userId} in this organisation.`);
  return person;
}

async function addMember(tx: Db, person: Person, input: RoleInput): Promise<{ name: string }> {
  const { id: userId, email, memberships } = person;
  await lockMembers(tx, input);
  const former = (await selectNameHolders(tx, input)).find((holder) => holder.userId === userId);
  const name = input.name ?? former?.name ?? memberships[0]?.name ?? '';
  await checkName(tx, input, { name, userId });
  await refuseIfInvited(tx, input, { name, email });
  await upsertMember(tx, { ...input, userId, name });
  return { name };
}

async function remove(tx: Db, caller: AuditedCaller, workspaceId: string, userId: string): Promise<void> {
  const subject = await endMembership(tx, { workspaceId, userId });
  await recordInWorkspace(tx, caller, workspaceId, { action: 'Remove a member', subject });
}

async function endOwnership(tx: Db, organisationId: string, { id, name }: Person): Promise<void> {
  if ((await selectOwnerIds(tx, organisationId)).length === 1) {
    throw conflict(`${name} is the last owner. Make someone else an owner first.`);
  }
  await deleteOwner(tx, organisationId, id);
}
