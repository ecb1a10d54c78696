// How a project's environment, and a trial of it, look in a terminal.
import { shellWord } from '../domain/common/text';
import { itemsOf } from '../domain/environment/consent';
import { describeSettings, type Environment } from '../domain/environment/environment';
import type { Trial } from '../domain/environment/trial';
import { type Paint, printable } from './output';
import { formatDuration, renderFailure, shortId, table } from './render';

export function describeEnvironment(environment: Environment, paint: Paint): string {
  const settings = describeSettings(environment);
  const width = Math.max(...settings.map(({ name }) => name.length)) + 2;
  const lines = settings.map(({ name, value, reason }) => {
    const text = printable(value).replaceAll('\n', `\n${' '.repeat(width)}`);
    return `${paint.dim(name.padEnd(width))}${text}  ${paint.dim(`(${printable(reason)})`)}`;
  });
  const { offeredImage: offer, needsConsent } = environment;
  const missing = itemsOf(needsConsent);
  return [
    ...lines,
    ...(offer
      ? [
          `\n${printable(offer.path)} names the image ${offer.image}. To use it, put \`image: ${shellWord(offer.image)}\` in .runtree/config.yaml.`,
        ]
      : []),
    ...(missing.length > 0
      ? [paint.yellow(`\nNo sandbox starts until an admin allows ${missing.join(', ')}.`)]
      : []),
  ].join('\n');
}

export function describeTrial({ runId, status, failure, setup, verify }: Trial, paint: Paint): string {
  const verdictOf = (verdict: string | null): string =>
    verdict === 'passed' ? paint.green(verdict) : verdict ? paint.red(verdict) : paint.dim('no result');
  const rows = [
    ...(setup ? [['setup', verdictOf(setup.verdict), '']] : []),
    ...verify.map(({ name, verdict, exitCode, seconds }) => [
      name,
      verdictOf(verdict),
      seconds === undefined
        ? ''
        : paint.dim(
            `${seconds > 0 ? formatDuration(seconds * 1000) : 'under 1s'}${exitCode ? `, exit code ${exitCode}` : ''}`,
          ),
    ]),
  ];
  return [
    ...(rows.length > 0 ? [table(rows)] : []),
    ...(verify.length === 0
      ? [paint.yellow('No test was tried, since none was found. Name the commands under `verify`.')]
      : []),
    // The rows say more than "the command failed" would.
    ...(failure && failure.code !== 'command_failed' ? [renderFailure(failure, paint)] : []),
    ...(status === 'succeeded' && setup?.verdict !== 'failed'
      ? []
      : [`Read the log: runtree logs ${shortId({ id: runId })}`]),
  ].join('\n');
}
