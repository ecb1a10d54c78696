import { Bug, Download, Search } from 'lucide-react';
import { type ReactNode, useDeferredValue, useMemo, useState } from 'react';
import { useLocalStorage } from 'usehooks-ts';
import { api } from '../data/api';
import { useLog } from '../data/use-log';
import { shortId } from '../format';
import { Button, LinkButton } from '../ui/button';
import { SearchBox } from '../ui/search-box';
import { Segmented } from '../ui/segmented';
import { Empty, Loaded } from '../ui/states';
import { EventList } from './event-list';
import { feedOf, type Level } from './feed';

const LEVELS: Level[] = ['quiet', 'normal', 'verbose'];

export function EventFeed({ runId }: { runId: string }): ReactNode {
  const log = useLog(runId);
  const [level, setLevel] = useLocalStorage<Level>('verbosity', 'normal');
  const [debug, setDebug] = useLocalStorage('debug', false);
  const [typed, setTyped] = useState('');
  const search = useDeferredValue(typed);

  const events = log.data?.events;
  const view = useMemo(() => ({ level, debug, search }), [level, debug, search]);
  const items = useMemo(() => feedOf(events ?? [], view), [events, view]);
  const dropped = (events?.[0]?.seq ?? 1) - 1;

  return (
    <div className="@container flex min-h-0 flex-1 flex-col">
      <div className="flex flex-wrap items-center gap-2 border-b px-4 py-2 @2xl:px-6">
        <Segmented label="Verbosity" options={LEVELS} value={level} onChange={setLevel} />
        <SearchBox label="Search the log" value={typed} onChange={setTyped} />
        <span className="ml-auto text-xs text-muted tabular-nums @max-2xl:hidden">
          {items.length.toLocaleString()} shown
          {log.data?.isComplete === false && ', loading more'}
        </span>
        <div className="flex">
          <Button
            tone="quiet"
            icon={Bug}
            title="Debug mode"
            aria-pressed={debug}
            onClick={() => setDebug(!debug)}
          />
          <LinkButton
            tone="quiet"
            icon={Download}
            title="Download the log"
            reloadDocument
            to={api.urlOf('GET /runs/:id/log', runId)}
            download={`${shortId(runId)}.log`}
          />
        </div>
        {dropped > 0 && (
          <p className="w-full text-xs text-muted">
            The first {dropped.toLocaleString()} events are only in the download.
          </p>
        )}
      </div>
      <Loaded query={log}>
        {() =>
          items.length > 0 ? (
            <EventList key={search} items={items} view={view} />
          ) : (
            <Empty icon={Search} title="No event matches">
              Try other words, or a higher verbosity.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}
