import type Docker from 'dockerode';
import { RunFault } from '../../domain/run/failure';
import { messageOf } from '../../domain/common/text';
import { engineMessages, type Report } from './image-progress';

export async function pullImage(docker: Docker, image: string, report: Report): Promise<void> {
  const failed = (cause: string): RunFault =>
    new RunFault(
      'image_missing',
      `The Docker engine has no image ${image}, and could not pull it: ${cause}`,
      "Correct its name, or pull or build it on the worker's engine yourself. Runtree pulls without a login.",
    );

  report(`Pulling the image ${image}`);
  const response = await docker.pull(image).catch((error: unknown) => {
    // Without an answer of the engine's, this is an outage, and no fault of the image.
    const answer = /^\(HTTP code \d+\) .*? - (.+)/s.exec(messageOf(error))?.[1];
    throw answer ? failed(answer) : error;
  });

  const layers = new Set<string | undefined>();
  let pulled = 0;
  for await (const { status, id, error } of engineMessages(response)) {
    if (error) throw failed(error);
    if (status === 'Pulling fs layer') layers.add(id);
    if (status === 'Pull complete') report(`Pulled layer ${++pulled} of ${layers.size}`);
  }
  report(`Pulled the image ${image}`);
}
