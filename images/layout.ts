// Where things are inside the containers.

export const SANDBOX_UID = 1000;

/** The runner and the gateway, on a read-only volume named after their version. */
export const RUNTIME = '/runtree/runtime';

export const SOCKET_VOLUME = '/runtree/socket';
export const GATEWAY_SOCKET = `${SOCKET_VOLUME}/gateway/http.sock`;

/** Mounted by the gateway alone. Each folder has one file for each run. */
export const GATEWAY_STATE = '/runtree/state';
export const GRANTS = `${GATEWAY_STATE}/grants`;
export const CLAIMS = `${GATEWAY_STATE}/claims`;
export const REVOCATIONS = `${GATEWAY_STATE}/revocations`;

/** The gateway as an agent sees it, on the sandbox's own loopback. */
export const GATEWAY_PORT = 7419;
export const MODEL_ROUTE = '/model';
export const CLAIM_ROUTE = '/claim';

/** The run's volume. The agent can write to the next three folders, and only read the rest. */
export const WORK = '/work';
export const CHECKOUT = `${WORK}/repo`;
export const AGENT_HOME = `${WORK}/home`;
export const OUT = `${WORK}/out`;
export const JOB_FILE = `${WORK}/job/job.json`;
export const PROMPT_FILE = `${WORK}/job/prompt`;
export const FEEDBACK_FILE = `${WORK}/job/feedback.json`;
export const CANDIDATES = `${WORK}/candidates`;
export const BASE_OBJECTS = `${WORK}/job/objects`;
export const ATTACHMENTS = `${WORK}/attachments`;

/** Empty when the agent changed nothing. */
export const BUNDLE_FILE = `${OUT}/work.bundle`;
/** Where a command writes the JSON that it returns. */
export const OUTPUT_FILE = `${OUT}/output.json`;
/** Until it exists, the checkout is incomplete and nothing in it is anyone's work. */
export const CHECKED_OUT = `${OUT}/checked-out`;
