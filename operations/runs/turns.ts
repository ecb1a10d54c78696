// What follows the end of an agent's container: a wait for an answer, a further turn, or the end of the run.
import { counted, paragraphs } from '../../domain/common/text';
import { failure, type FailureCode } from '../../domain/run/failure';
import { failedWith } from '../../domain/run/status';
import type { SandboxRun, StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { readSandboxFacts } from '../../store/events';
import { countMessages } from '../../store/messages';
import { countQuestions } from '../../store/questions';
import { loadRun } from '../../store/runs';
import { describeDefaults, openQuestion, questionsLeft } from '../messages/questions';
import { endTurn } from './lifecycle';
import type { Judgement, RunObservation } from './types/type';

/** The agent stopped by itself, so a person's words may change the result. A limit would only be met again. */
const OWN_ENDINGS: FailureCode[] = [
  'gave_up',
  'stuck',
  'too_many_questions',
  'agent_error',
  'no_result',
  'output_invalid',
  'tools_refused',
];

/** `end` is the verdict on the turn. Returns how the run ends, unless it goes on. The caller holds the tree's lock. */
export async function afterTurn(
  tx: Db,
  run: SandboxRun,
  observed: RunObservation,
  end: Judgement,
): Promise<Judgement | 'again'> {
  const asked =
    end.failure?.code === 'unanswered' && (await readSandboxFacts(tx, run.id)).runnerExit?.question;
  if (asked) {
    // A next turn would begin without the work.
    if (observed.failure) return withDefaults(tx, run, { ...end, ...failedWith(observed.failure) });
    if ((await questionsLeft(tx, run)) > 0) {
      await openQuestion(tx, run, asked);
      return 'again';
    }
    const cause = `The agent asked again after ${counted(await countQuestions(tx, run.id), 'question')}: ${asked.text}`;
    end = { ...end, ...failedWith(failure('too_many_questions', cause)) };
  }

  const mayGoOn = end.failure ? OWN_ENDINGS.includes(end.failure.code) : end.status === 'succeeded';
  const late = { runId: run.id, readAt: null, wasInPrompt: false };
  if (mayGoOn && !observed.failure && (await countMessages(tx, late)) > 0) {
    await endTurn(tx, run, null);
    return 'again';
  }
  return withDefaults(tx, run, end);
}

async function withDefaults(tx: Db, run: StoredRun, end: Judgement): Promise<Judgement> {
  if (run.turn === 1 && !run.input.recovery) return end;
  const defaults = await describeDefaults(tx, await attemptIds(tx, run));
  return defaults ? { ...end, message: paragraphs(defaults, end.message ?? undefined) } : end;
}

/** The run, and the attempts that it took over from after a provider's limit. */
async function attemptIds(tx: Db, { id, input, followUpOfRunId }: StoredRun): Promise<string[]> {
  const before = input.recovery && followUpOfRunId ? await loadRun(tx, followUpOfRunId) : undefined;
  return [id, ...(before ? await attemptIds(tx, before) : [])];
}
