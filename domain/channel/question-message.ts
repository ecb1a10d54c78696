import { paragraphs } from '../common/text';
import { shortId } from '../run/figures';
import type { Question } from '../run/message';
import { describeDeadline, listChoices } from '../run/question-wording';
import { answerLink, type Message, QUESTION_HEADLINE } from './message';
import { briefMessage, type RunReport } from './run-messages';

/** The choices are in the text too, since a button's label is short, and some services have no buttons. */
export function questionMessage(report: RunReport, question: Question): Message {
  return {
    ...briefMessage(report, QUESTION_HEADLINE),
    text: paragraphs(question.text, listChoices(question)),
    note: `Run ${shortId(report.run)} · ${describeDeadline(question)}`,
    links: [answerLink(report.url, question.id)],
    question: { id: question.id, choices: question.choices },
  };
}
