// Where things are inside the containers.

export const SANDBOX_UID = 1000;

/** The runner and the gateway, on a read-only volume named after their version. */
export const RUNTIME = '/runtree/runtime';

/** The certificates that the worker's Node.js was told to trust. */
export const EXTRA_CA = `${RUNTIME}/extra-ca.pem`;

/** Parts, which only the sandboxes that need them have. */
export const TOOLCHAIN_PARTS = '/runtree/toolchains';
export const RUNNER_PART = '/runtree/runner';
export const AGENT_PART = '/runtree/agent';
/** Where Playwright and Puppeteer look for the channel `chrome`. */
export const BROWSER_PART = '/opt/google/chrome';
export const PLAYWRIGHT_BROWSERS = '/tmp/playwright-browsers';

export const SOCKET_VOLUME = '/runtree/socket';
export const GATEWAY_SOCKET = `${SOCKET_VOLUME}/gateway/http.sock`;

/** Mounted by the gateway alone. Each folder has one file for each run. */
export const GATEWAY_STATE = '/runtree/state';
export const GRANTS = `${GATEWAY_STATE}/grants`;
export const ALLOWANCES = `${GATEWAY_STATE}/allowances`;
export const JOURNALS = `${GATEWAY_STATE}/journals`;
export const CLAIMS = `${GATEWAY_STATE}/claims`;
export const REVOCATIONS = `${GATEWAY_STATE}/revocations`;
/** Marks the runs whose setup is over, which may no longer use the setup cache. */
export const SEALS = `${GATEWAY_STATE}/seals`;
/** The results of setups, by key and not by run. */
export const SETUPS = `${GATEWAY_STATE}/setups`;
export const STATE_FOLDERS = [GRANTS, ALLOWANCES, JOURNALS, CLAIMS, REVOCATIONS, SEALS, SETUPS];

/** What the runner asks of the gateway's socket. Runners outlive an upgrade, so the paths must not change. */
export const RUN_ROUTES = { claim: '/claim', modelStatus: '/standing', loopback: '/loopback' };
export const SETUP_ROUTES = {
  list: '/setups',
  fetch: '/setups/fetch',
  keep: '/setups/keep',
  seal: '/setups/seal',
};

/** The gateway as an agent sees it, on the sandbox's own loopback: a proxy, and a stand-in for the model. */
export const GATEWAY_PORT = 7419;
export const GATEWAY_URL = `http://127.0.0.1:${GATEWAY_PORT}`;
export const MODEL_ROUTE = '/model';

/** The run's volume. The agent can write to the next three folders, and only read the rest. */
export const WORK = '/work';
export const CHECKOUT = `${WORK}/repo`;
export const AGENT_HOME = `${WORK}/home`;
export const OUT = `${WORK}/out`;
/** The last file of the worker's upload. */
export const HANDED_OVER = `${WORK}/handed-over`;
export const JOB_FILE = `${WORK}/job/job.json`;
export const PROMPT_FILE = `${WORK}/job/prompt`;
export const SETUP_FILE = `${WORK}/job/setup`;
export const MCP_SERVERS = `${WORK}/job/mcp`;
export const EARLIER_CONVERSATION = `${WORK}/job/conversation.tgz`;
export const FEEDBACK_FILE = `${WORK}/job/feedback.json`;
export const INPUTS_FILE = `${WORK}/job/inputs.json`;
export const ISSUE_FILE = `${WORK}/job/issue.json`;
/** Messages for the working agent, a file for each. */
export const MESSAGES = `${WORK}/job/messages`;
/** What a CLI runs between tool calls, to get those messages. */
export const MESSAGE_HOOK = `${AGENT_HOME}/.runtree/message-hook`;
export const CANDIDATES = `${WORK}/candidates`;
export const BASE_OBJECTS = `${WORK}/job/objects`;
export const ATTACHMENTS = `${WORK}/attachments`;

/** Empty when the agent changed nothing. */
export const BUNDLE_FILE = `${OUT}/work.bundle`;
/** Where a command writes the JSON that it returns. */
export const OUTPUT_FILE = `${OUT}/output.json`;
export const CONVERSATION_FILE = `${OUT}/conversation.tgz`;
/** What the setup made, as patterns for git to ignore. */
export const SETUP_PRODUCTS = `${OUT}/setup-products`;
/** The files that the setup made inside the large folders among its products. */
export const SETUP_FOLDERS = `${OUT}/setup-folders`;
/** Until it exists, the checkout is not set up and nothing in it is anyone's work. */
export const CHECKED_OUT = `${OUT}/checked-out`;
