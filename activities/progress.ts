import { sanitize } from '../domain/run/event';
import { appendNext } from '../store/events';
import type { Progress } from './containers/image-progress';
import type { RunContext } from './context';

/** Tells a run's log how the images and the parts that it waits for are getting on. */
export function progressOf({ db, run, redact }: RunContext): Progress {
  return (text) =>
    appendNext(db, run.id, sanitize({ type: 'output', text, data: { stream: 'image' } }, redact));
}
