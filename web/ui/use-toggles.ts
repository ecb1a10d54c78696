import { useState } from 'react';

/** Which rows were opened or closed. A virtual list forgets whatever its rows hold themselves. */
export function useToggles<Key>(): [ReadonlySet<Key>, (key: Key) => void] {
  const [keys, setKeys] = useState<ReadonlySet<Key>>(new Set());
  const toggle = (key: Key): void =>
    setKeys((before) => {
      const after = new Set(before);
      if (!after.delete(key)) after.add(key);
      return after;
    });
  return [keys, toggle];
}
