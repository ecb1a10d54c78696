// No CLI says whether an agent that has answered is waiting for its background commands, or has just left them.

export interface BackgroundState {
  /** Every command listens on a port or watches files. */
  onlyServers: boolean;
  /** The agent went on to other work after it had started them. */
  workedOn: boolean;
  /** Its commands were stopped once before, and it was told. */
  wasTold: boolean;
  /** For how long they have used next to no processor time. */
  quietSeconds: number;
  /** The run is about to fail as `idle_timeout`. */
  nearIdleLimit: boolean;
}

const ABANDONED_SERVER_SECONDS = 10;
/** Longer, since what looks like an idle server may be a test suite that listens on a port. */
const DOUBTFUL_SERVER_SECONDS = 30;

/** `finish` takes the answer as final. `resume` stops the commands, so that the agent hears of it and goes on. */
export function decide(state: BackgroundState): 'wait' | 'finish' | 'resume' {
  const { onlyServers, workedOn, wasTold, quietSeconds, nearIdleLimit } = state;
  const areAbandoned = [onlyServers, workedOn, wasTold].filter(Boolean).length >= 2;
  const graceSeconds = areAbandoned ? ABANDONED_SERVER_SECONDS : DOUBTFUL_SERVER_SECONDS;
  const isDue = (onlyServers && quietSeconds >= graceSeconds) || (nearIdleLimit && quietSeconds > 0);
  if (!isDue) return 'wait';
  if (areAbandoned) return 'finish';
  return wasTold ? 'wait' : 'resume';
}
