import { messageOf } from '../domain/common/text';
import { keepMemoryLow } from './memory';

/** Runs a server's main function, and ends the process with it, whatever connections are still open. */
export function runProcess(main: () => Promise<void>): void {
  keepMemoryLow();
  main().then(
    () => process.exit(0),
    (error: unknown) => {
      console.error(messageOf(error));
      process.exit(1);
    },
  );
}
