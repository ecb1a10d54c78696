// The variables and settings that every program in a sandbox finds.
import { LOOPBACK_HOSTS } from '../../domain/network/hosts';
import type { SandboxRun } from '../../domain/run/stored';
import { revealVariables } from '../../operations/secrets/reveal';
import type { Entry } from '../containers/archive';
import { extraAuthorities, npmRegistry } from '../containers/image';
import type { WorkerContext } from '../context';
import * as layout from '../../images/layout';
import { ARTIFACTS } from '../../images/saved-artifacts';

/** The sandbox's own loopback, where its services and test servers are. */
const LOCAL = LOOPBACK_HOSTS.join();

export function networkVariables(): Record<string, string> {
  return {
    HTTP_PROXY: layout.GATEWAY_URL,
    HTTPS_PROXY: layout.GATEWAY_URL,
    NO_PROXY: LOCAL,
    http_proxy: layout.GATEWAY_URL,
    https_proxy: layout.GATEWAY_URL,
    no_proxy: LOCAL,
    NODE_USE_ENV_PROXY: '1',
    ...(extraAuthorities() && { NODE_EXTRA_CA_CERTS: layout.EXTRA_CA }),
  };
}

export async function environmentOf(
  context: WorkerContext,
  run: SandboxRun,
  origin: string,
): Promise<Record<string, string>> {
  const { env, profile, candidates } = run.spec;
  return {
    ...networkVariables(),
    ...(await revealVariables(context, run, { ...profile?.env, ...env })),
    RUNTREE_RUN_ID: run.id,
    RUNTREE_BASE_COMMIT: origin,
    RUNTREE_ARTIFACTS: ARTIFACTS,
    RUNTREE_ATTACHMENTS: layout.ATTACHMENTS,
    RUNTREE_FEEDBACK: layout.FEEDBACK_FILE,
    RUNTREE_INPUTS: layout.INPUTS_FILE,
    RUNTREE_ISSUE: layout.ISSUE_FILE,
    RUNTREE_OUTPUT: layout.OUTPUT_FILE,
    ...(candidates && { RUNTREE_CANDIDATES: layout.CANDIDATES }),
  };
}

/** A file and not variables, so that a repository's own `.npmrc` still outranks it. */
export function npmSettings(): Entry {
  return {
    path: `${layout.AGENT_HOME}/.npmrc`,
    content: `registry=${npmRegistry()}\nupdate-notifier=false\n`,
    owner: layout.SANDBOX_UID,
  };
}
