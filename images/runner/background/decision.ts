// No CLI says whether an agent that has answered is waiting for its background commands, or has just left them.

export interface Signs {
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

const LEFT_SERVER_SECONDS = 10;
/** A test suite may listen too, and pause. */
const DOUBTFUL_SERVER_SECONDS = 30;

/** `finish` takes the answer as final. `resume` stops the commands, so that the agent hears of it and goes on. */
export function decide({
  onlyServers,
  workedOn,
  wasTold,
  quietSeconds,
  nearIdleLimit,
}: Signs): 'wait' | 'finish' | 'resume' {
  const areLeft = [onlyServers, workedOn, wasTold].filter(Boolean).length >= 2;
  const patience = areLeft ? LEFT_SERVER_SECONDS : DOUBTFUL_SERVER_SECONDS;
  const isDue = (onlyServers && quietSeconds >= patience) || (nearIdleLimit && quietSeconds > 0);
  if (!isDue) return 'wait';
  if (areLeft) return 'finish';
  return wasTold ? 'wait' : 'resume';
}
