import { setFlagsFromString } from 'node:v8';
import { messageOf } from '../domain/common/text';

/** Runs a server's main function, and ends the process with it, whatever connections are still open. */
export function runProcess(main: () => Promise<void>): void {
  // With memory to spare, V8 lets a flood's garbage reach three times what is alive. The sandboxes need it more.
  setFlagsFromString('--heap-growing-percent=40');
  main().then(
    () => process.exit(0),
    (error: unknown) => {
      console.error(messageOf(error));
      process.exit(1);
    },
  );
}
