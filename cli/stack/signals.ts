const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** Resolves at the first. npm passes Ctrl-C on, so it arrives twice, and the second must not cut the shutdown short. */
export function outliveStopSignals(): Promise<void> {
  return new Promise((resolve) => STOP_SIGNALS.forEach((signal) => process.on(signal, () => resolve())));
}
