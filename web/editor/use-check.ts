import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { useDebounceValue } from 'usehooks-ts';
import { ApiError } from '../../client/http';
import type { FieldError } from '../../domain/common/refusal';
import type { WorkflowGraph } from '../../domain/workflow/graph';
import { api } from '../data/api';

const TYPING_PAUSE_MS = 300;

export type Finding = FieldError & { severity: 'error' | 'warning' };

interface Check {
  findings: Finding[];
  name?: string;
  graph?: WorkflowGraph;
}

/** What the server finds in the text. While that has errors, the graph is the last that could be drawn. */
export function useCheck(text: string): Partial<Check> {
  const [source] = useDebounceValue(text, TYPING_PAUSE_MS);
  const { data } = useQuery({
    queryKey: ['check', source],
    queryFn: () => check(source),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const [graph, setGraph] = useState<WorkflowGraph>();
  if (data?.graph && data.graph !== graph) setGraph(data.graph);
  return { ...data, graph };
}

async function check(source: string): Promise<Check> {
  try {
    const { name, warnings } = await api.call('POST /workflows/validate', { source });
    const graph = await api.call('POST /workflows/graph', { source });
    return { name, graph, findings: warnings.map((warning) => ({ ...warning, severity: 'warning' })) };
  } catch (error) {
    if (!(error instanceof ApiError) || !error.problem.errors?.length) throw error;
    return { findings: error.problem.errors.map((found) => ({ ...found, severity: 'error' })) };
  }
}
