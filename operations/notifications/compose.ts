import { isBatchApproval } from '../../domain/batch/ticking';
import type { Message } from '../../domain/channel/message';
import type { Subject } from '../../domain/channel/notification';
import { withOffer } from '../../domain/channel/offer-message';
import { questionMessage } from '../../domain/channel/question-message';
import { approvalMessage, runMessage, type RunReport } from '../../domain/channel/run-messages';
import { pick } from '../../domain/common/pick';
import type { Scope } from '../../domain/common/shapes';
import { paragraphs } from '../../domain/common/text';
import { hasEvidence } from '../../domain/receipt/has-evidence';
import { describeCandidate, describeReceipt } from '../../domain/receipt/wording';
import { stoppedForHelp } from '../../domain/run/listening';
import type { Candidate } from '../../domain/run/spec';
import type { Db } from '../../store/database';
import { readSandboxFacts } from '../../store/events';
import { readProject } from '../../store/projects';
import { readRun } from '../../store/runs';
import { readBatch } from '../batches/read';
import { findReceipt } from '../receipts/read';
import { addWarnings, leftAsideOf } from '../runs/read';
import type { Services } from '../services';

/** People read the `message`. A webhook is sent the `data`. */
export interface Content {
  message: Message;
  data?: object;
}

/** Undefined for an approval or a question that has been settled meanwhile. */
export async function compose(
  services: Services,
  scope: Scope,
  subject: Exclude<Subject, { event: 'setup' | 'digest' }>,
): Promise<Content | undefined> {
  const link = (path: string): Message['links'] => [
    { label: 'Open', url: services.settings.publicUrl + path },
  ];
  switch (subject.event) {
    case 'reply':
      return { message: subject.message };
    case 'test':
      return {
        message: {
          headline: 'A test from Runtree',
          note: 'This channel works.',
          links: link('/settings/channels'),
        },
      };
    case 'trigger_paused': {
      const { trigger, reason } = subject;
      const links = link(`/triggers/${trigger.id}`);
      return {
        message: { headline: 'Trigger paused', title: trigger.name, text: reason, links },
        data: { trigger, reason },
      };
    }
    case 'approval_needed': {
      const report = await reportOn(services, scope, subject.runId);
      if (report.run.finishedAt) return undefined;
      return contentOf(services, report);
    }
    case 'question_asked': {
      const report = await reportOn(services, scope, subject.runId);
      const { question } = report.run;
      if (question?.id !== subject.questionId) return undefined;
      return { message: questionMessage(report, question), data: { ...dataOf(report), question } };
    }
    case 'budget_reached': {
      const report = await reportOn(services, scope, subject.runId);
      return { message: { ...runMessage(report), headline: 'Budget reached' }, data: dataOf(report) };
    }
    case 'run_failed':
    case 'run_finished':
      return contentOf(services, await reportOn(services, scope, subject.runId));
  }
}

/** A waiting approval or any other run. The evidence comes before all but a failure, so that a cut keeps it. */
export async function contentOf({ db }: Services, report: RunReport): Promise<Content> {
  const { run, root } = report;
  const isWaiting = run.kind === 'human' && !run.finishedAt;
  const told = isWaiting ? approvalMessage(report, await leftAsideOf(db, run)) : runMessage(report);
  const message = { ...told, headline: stoppedForHelp(run) ?? told.headline };
  if (isWaiting && isBatchApproval(run) && root.spec.type === 'batch') {
    return {
      message: withOffer(message, run, await readBatch(db, root.id), root.spec),
      data: dataOf(report),
    };
  }
  if (isWaiting && run.spec.type === 'human' && run.spec.candidates) {
    const text = paragraphs(message.text, ...(await describeCandidates(db, run.spec.candidates)));
    return { message: { ...message, text }, data: dataOf(report) };
  }
  const receipt = hasEvidence(run) ? await findReceipt(db, run.id) : undefined;
  if (!receipt) return { message, data: dataOf(report) };

  const isRepeated = receipt.claim !== null && message.text?.includes(receipt.claim);
  const evidence = describeReceipt(isRepeated ? { ...receipt, claim: null } : receipt);
  const text = run.failure ? paragraphs(message.text, evidence) : paragraphs(evidence, message.text);
  return {
    message: { ...message, text },
    data: { ...dataOf(report), receipt: pick(receipt, 'verdict', 'commit', 'findings') },
  };
}

async function describeCandidates(db: Db, candidates: Candidate[]): Promise<string[]> {
  const texts = [];
  for (const { key, name = key, runId } of candidates) {
    const receipt = await findReceipt(db, runId);
    if (receipt) texts.push(describeCandidate(name, receipt));
  }
  return texts;
}

export async function reportOn({ db, settings }: Services, scope: Scope, runId: string): Promise<RunReport> {
  const run = await readRun(db, scope, runId);
  await addWarnings(db, scope, [run]);
  const { id, name } = await readProject(db, scope, run.projectId);
  return {
    run,
    root: run.parentRunId ? await readRun(db, scope, run.rootRunId) : run,
    project: { id, name },
    answer: (await readSandboxFacts(db, runId)).result?.text ?? null,
    url: `${settings.publicUrl}/runs/${runId}`,
  };
}

/** Without the run's prompt, inputs and output, which a receiver can read with a token of its own. */
function dataOf({ run, project, url }: RunReport): object {
  const { spec, input, output, triggerContext, ...shown } = run;
  const approval = spec.type === 'human' ? pick(spec, 'message', 'choices', 'offer') : undefined;
  return { run: shown, project, url, approval };
}
