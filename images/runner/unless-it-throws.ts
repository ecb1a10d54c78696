/** For what may well fail and harms nothing, such as reading a file or signalling a process that is gone. */
export function unlessItThrows<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch {
    return undefined;
  }
}
