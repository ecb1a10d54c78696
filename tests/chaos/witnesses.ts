// What happened, by records that Runtree does not keep.
import { httpGitServer } from '../support/git-server';
import { makeRepo } from '../support/repo';
import { webServer } from '../support/web-server';

/** A server that each agent calls as it starts, and each check of a batch once it has passed. */
export async function startWitness() {
  const starts = new Map();
  const runsBySandbox = new Map();
  const verified = new Set();
  const server = await webServer('http', ({ url }) => {
    const [, runId, start, sandbox] = url.split('/');
    if (runId === 'verified') verified.add(start);
    else {
      starts.set(runId, new Set(starts.get(runId)).add(start));
      runsBySandbox.set(sandbox, new Set(runsBySandbox.get(sandbox)).add(runId));
    }
    return '';
  });
  return {
    ...server,
    /** By the host name, which Docker takes from the container's id. */
    runsBySandbox,
    /** The call passes the gateway, so it may have to be repeated. It names its start, which then counts once. */
    script: `read start < /proc/sys/kernel/random/uuid
until curl --silent --fail ${server.url}/$RUNTREE_RUN_ID/$start/$HOSTNAME; do sleep 0.2; done`,
    vouch: `until curl --silent --fail ${server.url}/verified/$(git rev-parse 'HEAD^{tree}'); do sleep 0.2; done`,
    hasVerified: (tree) => verified.has(tree),
    startsOf: (runId) => starts.get(runId)?.size ?? 0,
  };
}

/** A repository, served over HTTP, whose reflog has every push. */
export async function startRemote() {
  const repo = makeRepo();
  const server = await httpGitServer('http', {});
  const lines = (...args) => repo.git(...args).match(/.+/g) ?? [];
  return {
    ...server,
    repo,
    url: server.urlOf(repo),
    branches: () => lines('branch', '--format=%(refname:short)').filter((branch) => branch !== 'main'),
    pushesTo: (branch) => lines('reflog', 'show', '--format=%H', branch, '--'),
  };
}
