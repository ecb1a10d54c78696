import { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import type Docker from 'dockerode';
import { pack } from 'tar-stream';
import { awakeTimeout } from '../../domain/common/awake-time';
import { RunFault } from '../../domain/run/failure';
import { shorten } from '../../domain/common/text';
import { extraAuthorities, npmRegistry, proxyVariables, type Recipe } from './image';
import { engineMessages, type Report } from './image-progress';

const LIMIT_MINUTES = 60;
/** As much of the output as a failure's message has room for. */
const KEPT_CHARACTERS = 700;

/** `bases` are build arguments that name images, all of which the engine has. */
export async function buildImage(
  docker: Docker,
  { tag, files, args }: Recipe,
  bases: Record<string, string>,
  report: Report,
): Promise<void> {
  const context = pack();
  for (const [name, content] of Object.entries({ ...files, 'extra-ca.pem': extraAuthorities() })) {
    context.entry({ name }, content);
  }
  context.finalize();

  const buildargs = {
    ...proxyVariables(),
    NPM_REGISTRY: npmRegistry(),
    ...bases,
    ...args,
  };
  const abortSignal = awakeTimeout(LIMIT_MINUTES * 60_000);
  const options = { t: tag, buildargs, networkmode: 'host', forcerm: true, abortSignal };

  report(`Building the image ${tag}. This is done once, and can take some minutes.`);
  let output = '';
  const failed = (cause: string): RunFault =>
    new RunFault(
      'image_missing',
      `The image ${tag} did not build: ${cause}`,
      "Check the engine's free disk space, and that it reaches the registries of Debian, npm and conda-forge. Then try again.",
    );

  try {
    const messages = engineMessages(await docker.buildImage(Readable.from(context), options));
    for await (const { stream = '', error } of messages) {
      // A failed command's error repeats the whole command, and its output has the cause.
      if (error) throw failed(error.startsWith('The command') && output.trim() ? output.trim() : error);
      if (stream.startsWith('Step ')) {
        output = '';
        if (stream.includes(' : RUN ')) report(shorten(stream.replace(/\s+/g, ' '), 100));
      } else if (!/^( ---> |Removing intermediate)/.test(stream)) {
        output = (output + stripVTControlCharacters(stream)).slice(-KEPT_CHARACTERS);
      }
    }
  } catch (error) {
    throw abortSignal.aborted ? failed(`it took more than ${LIMIT_MINUTES} minutes`) : error;
  }
  report(`Built the image ${tag}`);
}
