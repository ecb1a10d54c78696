import { bash } from './model';

export const SONNET = { agent: 'claude', model: 'claude-sonnet-4-6' };

/** 1,000 tokens in at $3 a million, and 50 out at $15. */
export const CALL_USD = 0.00375;

export const WAIT = 'until [ -e /tmp/resume ]; do sleep 0.05; done';

/** A model that never finishes. Each of its replies adds a line to a file. */
export const spendsForever = () => [bash('echo call >> spent.txt')];
