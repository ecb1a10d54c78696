import { useSearchParams } from 'react-router';

type Params = Record<string, string | undefined>;

/**
 * The URL's query. A change replaces the history's entry, so that Back leaves the page.
 * It may be read as a route's query, which the API then checks.
 */
export function useUrlState<Query = Params>(): [Query, (changes: Params) => void] {
  const [params, setParams] = useSearchParams();
  const change = (changes: Params): void => {
    // From the address itself, which is ahead of the last render after a quick second change.
    const merged = { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes };
    setParams(
      Object.entries(merged).filter((entry): entry is [string, string] => Boolean(entry[1])),
      { replace: true },
    );
  };
  return [Object.fromEntries(params) as Query, change];
}

/** The option that the URL names, or else the first. */
export function oneOf<Value extends string>(options: readonly [Value, ...Value[]], given?: string): Value {
  return options.find((option) => option === given) ?? options[0];
}
