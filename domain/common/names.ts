// Commands find things by name, so no two of a kind in a workspace are given the same.
import { shortId } from '../run/figures';
import { refuseFields } from './refusal';
import { shorten } from './text';

const MAX_NAME_LENGTH = 100;

export interface Named {
  id: string;
  name: string;
}

/** Such as "shop (98d392b5)". */
export function nameAndId({ id, name }: Named): string {
  return `${name} (${shortId({ id })})`;
}

export function refuseIfNameTaken(thing: string, name: string, others: Named[]): void {
  const holder = others.find((other) => other.name === name);
  if (!holder) return;
  const message = `is taken by the ${thing} ${nameAndId(holder)}. Edit that one, or choose another name`;
  throw refuseFields('conflict', [{ field: 'name', message }]);
}

/** For a name that the user has not chosen: the first of `shop`, `shop-2`, `shop-3`… that is not taken. */
export function freeName(wanted: string, others: Named[]): string {
  const taken = new Set(others.map(({ name }) => name));
  for (let count = 1; ; count++) {
    const ending = count > 1 ? `-${count}` : '';
    const name = shorten(wanted.trim(), MAX_NAME_LENGTH - ending.length) + ending;
    if (!taken.has(name)) return name;
  }
}
