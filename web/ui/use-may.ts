import { useQuery } from '@tanstack/react-query';
import type { Role } from '../../domain/common/shapes';
import { mayAct } from '../../domain/people/people';
import type { Viewer } from '../../domain/people/session';
import { queries } from '../data/queries';

/** For a control that is hidden from those whom the API would refuse. Default: `member`. */
export interface NeedsRole {
  needs?: Role;
}

export function useMe(): Viewer | undefined {
  return useQuery(queries.me()).data;
}

export function useMay(needs: Role): boolean {
  return mayAct(useMe()?.role ?? 'viewer', needs);
}
