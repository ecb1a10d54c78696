import { useOutletContext } from 'react-router';
import type { Organisation } from '../../domain/people/organisation';

/** For the tabs of an organisation's page, which only its owners see. */
export function useOrganisation(): Organisation {
  return useOutletContext();
}
