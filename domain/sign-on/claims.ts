// Reads who a person is from an ID token, and from the answer of the provider's userinfo endpoint.
import { isRecord } from '../common/json';
import { storable } from '../common/text';
import { Email, suggestName } from '../people/people';

export type Claims = Record<string, unknown>;

export interface Person {
  issuer: string;
  subject: string;
  email: string | null;
  /** A name for a new member, which may be taken. */
  name: string;
  /** Null where the provider has left them out because they are too many. */
  groups: string[] | null;
}

/** Okta, for one, sends some claims only from its userinfo endpoint. */
export function needsUserInfo(idToken: Claims, groupsClaim: string): boolean {
  return idToken.email === undefined || claimAt(idToken, groupsClaim) === undefined;
}

export function readPerson(
  idToken: Claims & { iss: string; sub: string },
  userInfo: Claims,
  groupsClaim: string,
): Person {
  const claims = { ...userInfo, ...idToken };
  // Cognito sends the flag as text, and Entra ID sends none.
  if (String(claims.email_verified) === 'false') delete claims.email;
  const names = [claims.email, claims.preferred_username, claims.name].filter(isText).map(suggestName);
  return {
    issuer: idToken.iss,
    subject: idToken.sub,
    email: Email.safeParse(claims.email).data ?? null,
    name: names.find(Boolean) ?? 'user',
    groups: groupsIn(claims, groupsClaim),
  };
}

/** Providers leave the claim out for someone in no group, and some send a single group as text. */
function groupsIn(claims: Claims, groupsClaim: string): string[] | null {
  const value = claimAt(claims, groupsClaim);
  if (value === undefined && isOverage(claims, groupsClaim)) return null;
  return [...new Set([value].flat().filter(isText).map(storable))];
}

/** Past 200 groups, Entra ID only says that the claim is to be found elsewhere. */
function isOverage({ _claim_names: elsewhere, hasgroups }: Claims, groupsClaim: string): boolean {
  return (
    (isRecord(elsewhere) && groupsClaim in elsewhere) || (groupsClaim === 'groups' && Boolean(hasgroups))
  );
}

/** The whole name comes first, since Auth0's claims are URLs with dots in them. */
function claimAt(claims: Claims, name: string): unknown {
  return (
    claims[name] ??
    name.split('.').reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), claims)
  );
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}
