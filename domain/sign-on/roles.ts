import { Role } from '../common/shapes';
import { mayAct } from '../people/people';

const MAX_NAME_LENGTH = 40;

/** A member's role, and where it comes from. */
export interface Standing {
  role: Role;
  isFromGroup: boolean;
  /** For a role from a group: what the member goes back to without it. */
  roleByHand: Role | null;
}

/** The highest of what the groups give and what an admin gave. Null stands for no member. */
export function standingWith(fromGroups: Role[], now: Standing | null): Standing | null {
  const byHand = now && (now.isFromGroup ? now.roleByHand : now.role);
  const highest = Role.options.findLast((role) => fromGroups.includes(role));
  if (highest && !(byHand && mayAct(byHand, highest))) {
    return { role: highest, isFromGroup: true, roleByHand: byHand };
  }
  return byHand && { role: byHand, isFromGroup: false, roleByHand: null };
}

/** The name itself, or else the first of `name-2`, `name-3`, … that is free. */
export function freeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) {
    const suffix = `-${number}`;
    name = wanted.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
  }
  return name;
}
