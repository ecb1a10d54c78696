import { useMemo } from 'react';
import { useEventCallback, useLocalStorage } from 'usehooks-ts';
import { useMe } from '../ui/use-may';
import type { FileChange } from './patch';

/** The oldest marks make room for new ones. */
const MAX_MARKS = 3000;
const NONE: string[] = [];

/** A mark belongs to a file's exact change. So it carries over to the next round, unless the file has changed again. */
export function useViewed(): [viewed: Set<string>, mark: (file: FileChange, isViewed: boolean) => void] {
  const [marks, setMarks] = useLocalStorage(`viewed ${useMe()?.id ?? ''}`, NONE);
  const mark = useEventCallback(({ fingerprint }: FileChange, isViewed: boolean) =>
    setMarks((all) =>
      [...all.filter((each) => each !== fingerprint), ...(isViewed ? [fingerprint] : [])].slice(-MAX_MARKS),
    ),
  );
  return [useMemo(() => new Set(marks), [marks]), mark];
}
