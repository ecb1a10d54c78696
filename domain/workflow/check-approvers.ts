// Whether anyone can answer a human node. Members come and go, so this only ever warns.
import { mayAct, type Member } from '../people/people';
import { allNodes, type Definition } from './definition';
import { isTemplate } from './expression';
import { type Finding, suggest } from './findings';

export function checkApprovers({ nodes }: Definition, members: Member[]): Finding[] {
  const deciders = members.filter(({ role }) => mayAct(role, 'member')).map(({ name }) => name);
  return allNodes(nodes).flatMap(({ node, path }) =>
    (node.kind === 'human' && Array.isArray(node.approvers) ? node.approvers : []).flatMap((name, index) => {
      const obstacle = !isTemplate(name) && obstacleFor(name, members);
      if (!obstacle) return [];
      const message = `names "${name}", who ${obstacle} and cannot decide. ${suggest(name, deciders)}`;
      return { path: [...path, 'approvers', index], message };
    }),
  );
}

/** Undefined if one of the approvers can decide. */
export function whyNobodyCanDecide(approvers: string[], members: Member[]): string | undefined {
  if (approvers.some((name) => !obstacleFor(name, members))) return undefined;
  const reasons = approvers.map((name) => `"${name}" ${obstacleFor(name, members) ?? ''}`).join(', ');
  return `Nobody can decide this: ${reasons}. Have an admin make an approver a member, or cancel the run.`;
}

function obstacleFor(approver: string, members: Member[]): string | undefined {
  const member = members.find(({ name }) => name.toLowerCase() === approver.toLowerCase());
  if (!member) return 'is not a member';
  return mayAct(member.role, 'member') ? undefined : 'is only a viewer';
}
