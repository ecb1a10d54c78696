import { useState } from 'react';
import { useTimeout } from 'usehooks-ts';

const SHOWN_MS = 4000;

/** For a confirmation such as "Copied", which goes false by itself before it can become untrue. */
export function useBriefFlag(): [boolean, (isSet: boolean) => void] {
  const [isSet, set] = useState(false);
  useTimeout(() => set(false), isSet ? SHOWN_MS : null);
  return [isSet, set];
}
