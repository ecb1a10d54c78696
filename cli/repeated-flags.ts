import { isDeepStrictEqual } from 'node:util';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';

const HINTS: Record<string, string> = { issue: ' For several issues, use `runtree batch`.' };

/** Commander would keep the last value of a repeated flag, and drop the others without a word. */
export function refuseRepeatedFlags(command: CommandUnknownOpts): void {
  for (const option of command.options.filter(({ required, optional }) => required || optional)) {
    let earlier: unknown;
    // Commander's own listener has parsed the value by then.
    command.on(`option:${option.name()}`, () => {
      const value = command.getOptionValue(option.attributeName());
      if (earlier !== undefined && !keeps(value, earlier)) {
        command.error(
          `error: --${option.name()} takes one value, and was given several.${HINTS[option.name()] ?? ''}`,
        );
      }
      earlier = value;
    });
  }
  command.commands.forEach(refuseRepeatedFlags);
}

function keeps(value: unknown, earlier: unknown): boolean {
  const isList = Array.isArray(value) && Array.isArray(earlier);
  return isDeepStrictEqual(isList ? value.slice(0, earlier.length) : value, earlier);
}
