// Which events a feed shows, and how they pair up.
import Anser from 'anser';
import { type RunEvent, typesShownAt, type Verbosity } from '../../domain/run/event';

export type Level = Exclude<Verbosity, 'debug'>;

export interface FeedView {
  level: Level;
  debug: boolean;
  search: string;
}

export interface FeedItem {
  event: RunEvent;
  /** Of a tool call. */
  result?: RunEvent;
}

const DEBUG_TYPES = typesShownAt('debug').filter((type) => !typesShownAt('verbose').includes(type));

export function feedOf(events: RunEvent[], { level, debug, search }: FeedView): FeedItem[] {
  const shown = new Set([...typesShownAt(level), ...(debug ? DEBUG_TYPES : [])]);
  const openCalls = new Map<unknown, FeedItem>();
  const items: FeedItem[] = [];

  for (const event of events) {
    const call = event.type === 'tool_result' && openCalls.get(event.data.id);
    if (call) {
      call.result = event;
      openCalls.delete(event.data.id);
    } else if (shown.has(event.type)) {
      // An agent's result is often its last message again.
      const previous =
        event.type === 'result' ? items.findLastIndex((item) => item.event.type === 'message') : -1;
      if (items[previous]?.event.text === event.text) items.splice(previous, 1);

      const item = { event };
      if (event.type === 'tool_call') openCalls.set(event.data.id, item);
      items.push(item);
    }
  }

  const wanted = search.trim().toLowerCase();
  const matches = (event?: RunEvent): boolean =>
    event !== undefined && plain(event.text).toLowerCase().includes(wanted);
  return wanted ? items.filter(({ event, result }) => matches(event) || matches(result)) : items;
}

function plain(text: string): string {
  return text.includes('\x1b') ? Anser.ansiToText(text) : text;
}
