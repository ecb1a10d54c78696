import {
  connectDocker,
  dockerAnswers,
  type Engine,
  ignore,
  installFilter,
  isUnclaimed,
  NOT_FOUND,
  NOT_MODIFIED,
  removeContainer,
  RUN_LABEL,
  WARM_LABEL,
} from '../../activities/containers/engine';
import { counted } from '../../domain/common/text';
import { readStackRecord } from '../../server/home';
import type { Settings } from '../../server/settings';
import type { Output } from '../output';
import { stopPrivateEngine } from './docker';
import { PidFile } from './pid-file';
import { stopServers } from './supervisor';

const STOP_SECONDS = 10;

export async function down({ home }: Settings, out: Output): Promise<void> {
  await new PidFile(home, 'up').stop('SIGTERM', 60);
  await stopServers(home);

  const { dockerHost, installId } = readStackRecord(home);
  const docker = connectDocker(dockerHost);
  const interrupted =
    installId && (await dockerAnswers(docker)) ? await stopContainers({ docker, installId }) : 0;
  await stopPrivateEngine(home);

  const agents = interrupted
    ? ` So did ${counted(interrupted, 'agent')}; the next start saves the work so far.`
    : '';
  out.result({ interrupted }, () => `Runtree has stopped.${agents}`);
}

/** Sandboxes are kept, so that the next start can collect their logs and work. Returns how many were running. */
async function stopContainers(engine: Engine): Promise<number> {
  const { docker } = engine;
  const containers = await docker.listContainers({ all: true, filters: installFilter(engine) });
  const ofRuns = containers.filter(
    (each) => RUN_LABEL in each.Labels || (WARM_LABEL in each.Labels && !isUnclaimed(each)),
  );
  const sandboxes = ofRuns.filter(({ State }) => State === 'running');
  const others = containers.filter((each) => !ofRuns.includes(each));

  await Promise.all(
    sandboxes.map(({ Id }) =>
      docker.getContainer(Id).stop({ t: STOP_SECONDS }).catch(ignore(NOT_MODIFIED, NOT_FOUND)),
    ),
  );
  await Promise.all(others.map(({ Id }) => removeContainer(docker.getContainer(Id))));
  return sandboxes.length;
}
