import type { ReactNode } from 'react';

const LAYOUTS = {
  row: { list: 'flex flex-wrap gap-x-7 gap-y-2', fact: 'max-w-full', name: 'text-xs' },
  table: { list: 'space-y-1.5', fact: 'grid grid-cols-[6.5rem_1fr] gap-2', name: '' },
};

/** Names and values, leaving out those that have none. */
export function Facts({
  facts,
  layout,
}: {
  facts: Record<string, ReactNode>;
  layout: keyof typeof LAYOUTS;
}): ReactNode {
  const classes = LAYOUTS[layout];
  return (
    <dl className={classes.list}>
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <div key={name} className={classes.fact}>
            <dt className={`text-muted ${classes.name}`}>{name}</dt>
            <dd className="min-w-0 wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
