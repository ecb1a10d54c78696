import { say, scriptedModel } from '../support/model';
import { until } from '../support/until';

export const ASK = `runtree ask 'Half-up or half-even?' --choice half-up --choice half-even`;

/** A script that gives these replies, one to each request, and then says that it is done. */
export function inOrder(replies) {
  const left = [...replies];
  const next = (offer) => {
    const reply = left.shift() ?? say('Done');
    return typeof reply === 'function' ? reply(offer) : reply;
  };
  return [next];
}

export const modelReplying = (api, replies) => scriptedModel(api, inOrder(replies));

/** The run's question, once it asks one. */
export async function asked(run, seconds = 100) {
  const stopped = () => run.read().then((read) => (read.question ?? read.finishedAt) && read);
  const { question, failure } = await until(`run ${run.id} to ask`, stopped, seconds);
  if (!question) throw new Error(`The run ended without asking: ${failure?.message}`);
  return question;
}

export const tell = (run, text, more = {}) => run.api.post(`/runs/${run.id}/messages`, { text, ...more });
export const messagesOf = (run) => run.api.all(`/runs/${run.id}/messages?limit=200`);

/** How often the model's request with that index holds the text. */
export const timesTold = (model, text, index = -1) => model.calls.at(index).body.split(text).length - 1;
