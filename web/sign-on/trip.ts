// What a tab remembers while it is at the provider. The destination never passes through a URL, so no link can set it.
import type { SignOnStart } from '../../domain/sign-on/sign-on';

const KEY = 'sign-on';

export interface Trip {
  destination?: string;
  /** For another try. There is none where a signed-in user is linking their account. */
  start?: SignOnStart;
}

export function leaveFor({ url }: { url: string }, trip: Trip): void {
  sessionStorage.setItem(KEY, JSON.stringify(trip));
  location.assign(url);
}

export function lastTrip(): Trip {
  return JSON.parse(sessionStorage.getItem(KEY) ?? '{}') as Trip;
}
