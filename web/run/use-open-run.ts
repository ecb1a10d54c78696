import { useNavigate } from 'react-router';
import type { Run } from '../../domain/run/run';

/** For whatever starts a run: goes to its page. */
export function useOpenRun(): (run: Run) => Promise<void> {
  const navigate = useNavigate();
  return async ({ id }) => navigate(`/runs/${id}`);
}
