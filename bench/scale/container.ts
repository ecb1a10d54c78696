// A container that runs nothing. Given a job, it prints and spends as Claude Code does, until it is told to finish.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type Docker from 'dockerode';
import { encodeFrame } from '../../images/frames';

/** A busy agent: a model call, with a tool's call and its result, this often. */
const STEP_MS = 5000;
const TOOL_RESULT = 'A line of a file that the agent has read.\n'.repeat(50);
const MODEL = 'claude-sonnet-4-5';
const USAGE = { calls: 1, inputTokens: 30_000, cachedTokens: 28_000, outputTokens: 300 };

export class SimulatedContainer extends EventEmitter<{ line: [string]; exit: [] }> {
  readonly id = randomUUID();
  readonly lines: string[] = [];
  status: 'created' | 'running' | 'exited' = 'created';
  hasJob = false;
  /** What the gateway would have noted of its model calls. */
  journal = '';
  #timer?: NodeJS.Timeout;

  constructor(
    public name: string,
    readonly plan: Docker.ContainerCreateOptions,
  ) {
    super();
  }

  start(): void {
    if (this.status === 'created') this.status = 'running';
    this.#workIfReady();
  }

  receiveJob(): void {
    this.hasJob = true;
    this.#workIfReady();
  }

  finish(): void {
    this.#say({ type: 'result', subtype: 'success', is_error: false, result: 'Done' });
    this.#print(encodeFrame({ kind: 'end', at: Date.now(), ending: { reason: 'exited', exitCode: 0 } }));
    this.exit();
  }

  exit(): void {
    clearInterval(this.#timer);
    this.status = 'exited';
    this.emit('exit');
  }

  #workIfReady(): void {
    if (!this.hasJob || this.status !== 'running' || this.#timer) return;
    this.#say({ type: 'system', subtype: 'init', model: MODEL, session_id: randomUUID() });
    this.#step();
    this.#timer = setInterval(() => this.#step(), STEP_MS);
  }

  #step(): void {
    const call = { kind: 'call', model: MODEL, usage: USAGE, costUsd: 0.02, estimated: false };
    this.journal += `\n${JSON.stringify({ ...call, at: new Date() })}`;
    const id = randomUUID();
    const use = { type: 'tool_use', id, name: 'Read', input: { file_path: 'a.txt' } };
    const result = { type: 'tool_result', tool_use_id: id, content: TOOL_RESULT };
    this.#say({ type: 'assistant', message: { content: [use] } });
    this.#say({ type: 'user', message: { content: [result] } });
  }

  #say(message: object): void {
    this.#print(encodeFrame({ kind: 'stdout', at: Date.now(), text: JSON.stringify(message) }));
  }

  #print(frame: string): void {
    this.lines.push(frame);
    this.emit('line', frame);
  }
}
