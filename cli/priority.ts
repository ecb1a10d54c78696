import { Option } from '@commander-js/extra-typings';
import { Priority } from '../domain/run/queue';

export function priorityOption(): Option<
  '--priority <level>',
  undefined,
  undefined,
  undefined,
  false,
  Priority
> {
  return new Option('--priority <level>', "among the workspace's queued runs").choices(Priority.options);
}
