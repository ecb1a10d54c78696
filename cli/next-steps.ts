import { ApiError } from '../client';
import type { NextStep, StepOf } from '../domain/common/next-step';
import { messageOf, shellWord } from '../domain/common/text';
import { shortId } from '../domain/run/figures';
import { printable } from './output';

const EDIT_COMMANDS = { task: 'restart', project: 'projects edit', profile: 'profiles edit' };

/** The flag that changes each setting, and what it takes. */
const FLAGS: Record<string, [flag: string, takes?: string]> = {
  prompt: ['--prompt', '<text>'],
  ref: ['--ref', '<ref>'],
  'budget.usd': ['--budget', '<usd>'],
  'budget.tokens': ['--budget-tokens', '<count>'],
  'limits.timeoutSeconds': ['--timeout', '<duration>'],
  'limits.idleSeconds': ['--idle-timeout', '<duration>'],
  'limits.memoryMb': ['--memory', '<size>'],
  'limits.outputMb': ['--max-output', '<size>'],
  'limits.bundleMb': ['--max-changes', '<size>'],
  'limits.diskMb': ['--max-disk', '<size>'],
  'limits.questions': ['--max-questions', '<count>'],
  repoUrl: ['--url', '<url>'],
  baseBranch: ['--branch', '<name>'],
  'credential.secret': ['--token-secret', '<secret>'],
  'credential.knownHosts': ['--ssh-key-secret', '<secret> --known-hosts <path>'],
  'forge.kind': ['--forge', '<kind>'],
  monthlyBudgetUsd: ['--monthly-budget', '<usd>'],
  image: ['--image', '<name>'],
  setup: ['--setup', '<script>'],
  services: ['--services', '<path>'],
  verify: ['--verify', 'test=<command>'],
  allowedHosts: ['--allow-host', '<host>'],
  prices: ['--file', '<path>'],
  'onLimit.action': ['--wait-on-limit'],
};

/** A command for each step, each on a new line, to follow the message that they belong to. */
export function renderNextSteps(steps: NextStep[] = []): string {
  return printable(steps.map((step) => `\n  runtree ${commandFor(step)}`).join(''));
}

/** An error's message, and the commands that would help. */
export function describeError(error: unknown): string {
  return messageOf(error) + renderNextSteps(error instanceof ApiError ? error.problem.nextSteps : []);
}

function commandFor(step: NextStep): string {
  switch (step.action) {
    case 'edit':
      return editCommand(step);
    case 'unarchive':
      return `${step.of}s unarchive ${shortId(step)}`;
    case 'set_secret':
      return `secret set ${step.name ?? '<name>'}`;
    case 'allow_secret':
      return `secret allow ${step.name}`;
    case 'cancel':
      return `cancel ${shortId({ id: step.runId })}`;
    case 'message':
      return `say ${shortId({ id: step.runId })} <text>`;
    case 'decide':
      return `decide ${shortId({ id: step.runId })} <choice> --comment <text>`;
    case 'consent':
      return consentCommand(step);
    case 'publish':
      return `publish ${shortId({ id: step.runId })}${step.passFixtures ? ' --pass-fixtures' : ''}`;
  }
}

function consentCommand({ projectId, secrets, hosts, images }: StepOf<'consent'>): string {
  const flags = Object.entries({ secret: secrets, host: hosts, image: images }).flatMap(([flag, names]) =>
    names.map((name) => `--${flag} ${shellWord(name)}`),
  );
  return `projects allow ${shortId({ id: projectId })} ${flags.join(' ')}`;
}

function editCommand({ of, id, field = '', add }: StepOf<'edit'>): string {
  if (of === 'workflow') return 'workflow save <file>';
  const [flag, takes] = FLAGS[field] ?? [];
  return [EDIT_COMMANDS[of], shortId({ id }), flag, add ? shellWord(add) : takes].filter(Boolean).join(' ');
}
