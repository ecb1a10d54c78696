// A simulated night for the planner: agents, git, a forge and a person, all driven by one seed.
import assert from 'node:assert/strict';
import { decideOn } from '../../domain/batch/decision';
import { nextMoves } from '../../domain/batch/plan';
import { batchRows, CHILDREN, NEEDS_OF } from '../../domain/batch/rows';
import { standingsOf } from '../../domain/batch/standings';
import { viewOf } from '../../domain/batch/view';
import { failure } from '../../domain/run/failure';
import { CANCELLED, failedWith, SUCCEEDED } from '../../domain/run/status';

export function randomFrom(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), 0x2c1b3c6d);
    return ((mixed ^ (mixed >>> 12)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  return { below, chance: (odds = 0) => next() < odds, oneOf: (list) => list[below(list.length)] };
}

const START = Date.parse('2030-01-01T22:00:00Z');
const fails = (code) => failedWith(failure(code, `It ended as ${code}`));

/**
 * `items` maps each key to `{ needs, does, usd, seconds }`, where `does` is `fail`, `overspend`, `nothing`, `ask` or `not mend`.
 * Of a pair in `clashes` or `culprits`, one must have been made on top of the other. `odds` are those of bad luck.
 */
export class World {
  now = START;
  rows = [];
  /** Each commit's patches by key, and the commands that are red on its base. */
  trees = new Map([['base-0', { patches: new Map(), red: [] }]]);
  head = 'base-0';
  end;
  moves = [];
  /** The ids of the visits that have reached the base branch. */
  landed = [];
  isCancelled = false;
  items;
  settings;
  random;

  constructor(items, settings = {}) {
    this.items = Object.entries(items).map(([key, item]) => ({
      key,
      title: key,
      needs: [],
      issue: null,
      ...item,
    }));
    this.settings = {
      land: 'merge',
      concurrency: null,
      budgetUsd: null,
      clashes: [],
      culprits: [],
      odds: {},
      ...settings,
    };
    this.random = randomFrom(this.settings.seed ?? 1);
    this.trees.get('base-0').red = this.settings.red ?? [];
  }

  /** As store/batches.ts reads them: without the details that can no longer matter. */
  read() {
    const latest = new Map(this.rows.map(({ nodeId, position }) => [nodeId, position]));
    const rows = this.rows.map((row) => {
      const needing = row.nodeId.startsWith(NEEDS_OF) ? latest.get(row.nodeId.slice(NEEDS_OF.length)) : 0;
      const matters = latest.get(row.nodeId) === row.position && row.position > (needing ?? 0);
      return matters ? row : { ...row, offer: null, runIds: null, output: null };
    });
    const { land, concurrency, budgetUsd, readyIn } = this.settings;
    return batchRows(
      {
        ...{
          land,
          concurrency,
          budgetUsd,
          items: this.items,
          originCommit: 'base-0',
          isCancelled: this.isCancelled,
        },
        readyBy: readyIn === undefined ? null : new Date(START + readyIn * 1000).toISOString(),
        spentUsd: this.rows.reduce((sum, { costUsd }) => sum + costUsd, 0),
        status: this.end?.status ?? 'running',
      },
      rows,
    );
  }

  view = () => viewOf(this.read());
  item = (key) => this.view().items.find((each) => each.key === key);
  states = () => Object.fromEntries(this.view().items.map(({ key, state }) => [key, state]));
  named = (nodeId) => this.rows.filter((row) => row.nodeId === nodeId);
  open = () => this.rows.filter(({ finishedAt }) => finishedAt === null);
  approval = () => this.open().find(({ nodeId }) => nodeId === CHILDREN.approval);
  offered = () => this.approval().offer.items.map(({ key }) => key);
  isUnlucky = (what) => this.random.chance(this.settings.odds[what]);

  /** Makes the planner's moves, and returns the time until which it waits. */
  advance() {
    let head;
    for (let count = 0; !this.end; count++) {
      assert(count < 1000, `The planner does not come to rest: ${this.moves.at(-1)?.type}`);
      for (const move of nextMoves(this.read(), this.now, head)) {
        if (move.type === 'wait') return move.until;
        this.moves.push(move);
        if (move.type === 'lookUp') {
          if (this.isUnlucky('busyBase')) this.moveBase();
          head = this.head;
        } else this.#carryOut(move);
      }
    }
  }

  /** Lets time pass until the batch has ended or waits for a person, or `isReached`. */
  run(isReached = () => false) {
    for (let count = 0; ; count++) {
      assert(count < 5000, 'The batch does not end');
      const until = this.advance();
      if (this.end || isReached() || !this.tick(until)) return this;
    }
  }

  /** Ends the run that is due next. False if only a person can bring the batch further. */
  tick(until = Infinity) {
    const [next] = this.open()
      .filter(({ dueAt }) => dueAt < Infinity)
      .sort((a, b) => a.dueAt - b.dueAt);
    if (!next && until === Infinity) return false;
    this.now = Math.max(this.now + 1, Math.min(next?.dueAt ?? Infinity, until));
    if (next && next.dueAt <= this.now) {
      const end = next.isCancelled ? CANCELLED : next.finish();
      if (end) this.#finish(next, end);
    }
    return true;
  }

  decide(decision) {
    const approval = this.approval();
    const decided = decideOn(approval.offer, standingsOf(this.read()), decision);
    this.now++;
    this.#finish(approval, { ...SUCCEEDED, outcome: decision.choice, decidedBy: 'ada', decided });
    return this;
  }

  approve = (more = {}) => this.decide({ choice: 'approve', ...more });

  answer(key, seconds = 1) {
    Object.assign(this.named(key).at(-1), { question: null, dueAt: this.now + seconds * 1000 });
    return this;
  }

  /** A person's `cancel` or `retry`. */
  choose(key, outcome) {
    for (const row of this.named(key)) if (row.finishedAt === null) this.#finish(row, CANCELLED);
    this.#finish(this.#add(key, { kind: 'human' }), { ...SUCCEEDED, outcome, decidedBy: 'ada' });
    return this;
  }

  reopen(key) {
    const { originCommit, baseCommit } = this.#visitOf(key);
    this.#visit(key, { originCommit, baseCommit, cause: 'message' });
    return this;
  }

  /** Says that the base has moved under the item's pull request. */
  renew(key) {
    const position = this.rows.length + 1;
    this.rows.push({
      ...this.#visitOf(key),
      ownId: `run-${position}`,
      position,
      costUsd: 0,
      finishedAt: ++this.now,
    });
    return this;
  }

  merge(landing) {
    for (const each of this.named(CHILDREN.landing)) {
      if (each.pullRequest && each.round === landing.round) {
        each.pullRequest = { ...each.pullRequest, state: 'merged' };
      }
    }
    const { patches, red } = this.trees.get(this.head);
    this.head = `base-${this.trees.size}`;
    this.trees.set(this.head, {
      patches: new Map([...patches, ...this.trees.get(landing.commit).patches]),
      red,
    });
    return this;
  }

  /** `adds` is somebody else's change, which may be one of a pair. `reshapes` is an item whose patch applies differently. */
  moveBase({ adds = undefined, red = undefined, reshapes = undefined } = {}) {
    const tree = this.trees.get(this.head);
    const patches = new Map(tree.patches);
    if (adds) patches.set(adds, { id: adds, on: new Set() });
    this.head = `base-${this.trees.size}`;
    this.trees.set(this.head, { patches, red: red ?? tree.red, reshapes: reshapes ?? tree.reshapes });
    return this;
  }

  cancel() {
    this.isCancelled = true;
    this.#stop(this.open());
    return this;
  }

  isRed(commit) {
    const { patches } = this.trees.get(commit);
    return this.settings.culprits.some((pair) => areAtOdds(patches, pair));
  }

  #carryOut(move) {
    switch (move.type) {
      case 'verifyBase':
        return this.#verify(CHILDREN.base, { originCommit: move.commit, commit: move.commit });
      case 'verify':
        this.#expectVerifiedBase(move);
        return this.#verify(CHILDREN.verification, move);
      case 'work':
        this.#expectVerifiedBase(move);
        this.#expectNeeds(move.key, move.baseCommit);
        return this.#visit(move.key, {
          originCommit: move.originCommit,
          baseCommit: move.baseCommit,
          cause: null,
        });
      case 'sendBack':
        return this.#sendBack(move);
      case 'combine':
        return this.#combine(move);
      case 'leaveOut':
        return this.#finish(this.#add(move.key, { kind: 'end' }), failedWith(move.failure));
      case 'ask':
        assert(!this.approval(), 'Two approvals wait');
        this.#expectVerified(move, move.offer.verificationId);
        return this.#add(CHILDREN.approval, { ...move, decided: null, dueAt: Infinity });
      case 'land':
        return this.#land(move);
      case 'cancel':
        return this.#stop(move.rows.map(({ position }) => this.rows[position - 1]));
      case 'end':
        assert.deepEqual(this.open(), []);
        this.end = move.end;
    }
  }

  #add(nodeId, fields, seconds = 1) {
    const position = this.rows.length + 1;
    const row = {
      ...{
        id: `run-${position}`,
        ownId: `run-${position}`,
        position,
        status: 'running',
        outcome: null,
        failure: null,
      },
      ...{
        decidedBy: null,
        pullRequest: null,
        costUsd: 0,
        isCancelled: false,
        createdAt: this.now,
        finishedAt: null,
      },
      ...{
        baseCommit: fields.originCommit,
        commit: null,
        dueAt: this.now + seconds * 1000,
        ...fields,
        nodeId,
      },
    };
    this.rows.push(row);
    return row;
  }

  #finish(row, end) {
    Object.assign(row, end, { finishedAt: this.now });
  }

  #stop(rows) {
    for (const row of rows) {
      Object.assign(row, { isCancelled: true, dueAt: this.now });
      if (row.nodeId === CHILDREN.approval) this.#finish(row, CANCELLED);
    }
  }

  #visitOf = (key) => this.named(key).findLast(({ kind }) => kind === 'workflow');

  #visit(key, start) {
    const {
      does,
      usd = 0,
      seconds = 60 + this.random.below(60),
    } = this.items.find((each) => each.key === key);
    const working = this.open().filter(({ kind, question }) => kind === 'workflow' && question === null);
    if (!start.cause || start.cause === 'clash') {
      assert(working.length < (this.settings.concurrency ?? 3), 'Too many work at once');
    }
    const before = this.trees.get(this.#visitOf(key)?.commit)?.patches.get(key);
    let asks = does === 'ask' && !start.cause;

    const finish = () => {
      if (asks) {
        asks = false;
        return void Object.assign(row, { question: 'Which one?', dueAt: Infinity });
      }
      if (does === 'fail' || this.isUnlucky('failure')) return { ...fails('gave_up'), costUsd: usd };
      if (does === 'overspend') return { ...fails('budget_exceeded'), costUsd: usd };
      if (does === 'nothing') {
        return { ...SUCCEEDED, outcome: 'unchanged', commit: row.baseCommit, costUsd: usd };
      }
      const tree = this.trees.get(row.baseCommit);
      const on = does === 'not mend' && before ? before.on : new Set(tree.patches.keys());
      const commit = `work-${row.id}`;
      this.trees.set(commit, { ...tree, patches: new Map(tree.patches).set(key, { id: row.id, on }) });
      return { ...SUCCEEDED, commit, costUsd: usd };
    };
    const row = this.#add(key, { kind: 'workflow', question: null, ...start, finish }, seconds);
  }

  #sendBack({ key, combinationId, verificationId, originCommit }) {
    const { commits, clashes } = this.rows.find(({ id }) => id === combinationId).output;
    const index = commits.findIndex((each) => each.key === key);
    const baseCommit = verificationId
      ? (commits[index - 1]?.commit ?? originCommit)
      : clashes.find((each) => each.key === key).onto;
    if (verificationId) {
      const { commit, status, failure } = this.rows.find(({ id }) => id === verificationId);
      assert.deepEqual([commit, status], [commits[index].commit, 'failed']);
      const isCulprit = this.isRed(commit) && (index === 0 || !this.isRed(baseCommit));
      // Luck can be bad enough to pass for a fault.
      const { flake, outage } = this.settings.odds;
      assert(isCulprit || (failure.code === 'command_failed' ? flake : outage), `${key} is blamed wrongly`);
    }
    this.#visit(key, { originCommit, baseCommit, cause: verificationId ? 'together' : 'clash' });
  }

  #combine({ nodeId, originCommit, patches }) {
    const finish = () => {
      if (this.isUnlucky('outage')) return fails('repo_unreachable');
      const output = { commits: [], clashes: [], empty: [], skipped: [] };
      let commit = originCommit;
      for (const { key, needs, to } of patches) {
        const tree = this.trees.get(commit);
        const patch = this.trees.get(to).patches.get(key);
        const next = new Map(tree.patches).set(key, patch);
        const clash = this.settings.clashes.find((pair) => pair.includes(key) && areAtOdds(next, pair, key));
        if (needs.some((need) => !tree.patches.has(need))) output.skipped.push(key);
        else if (tree.patches.get(key) === patch) output.empty.push(key);
        else if (clash) output.clashes.push({ key, onto: commit, files: [`${clash[2] ?? clash[0]}.txt`] });
        else {
          commit = `${commit}+${patch.id}`;
          this.trees.set(commit, { ...tree, patches: next });
          output.commits.push({
            key,
            commit,
            fingerprint: patch.id + (tree.reshapes === key ? ' reshaped' : ''),
          });
        }
      }
      return { ...SUCCEEDED, commit, output };
    };
    this.#add(nodeId, { originCommit, runIds: patches.map(({ runId }) => runId), output: null, finish });
  }

  #verify(nodeId, { originCommit, commit, afresh = null }) {
    const isBase = nodeId === CHILDREN.base;
    const finish = () => {
      const fault = this.settings.faultOf?.(commit, isBase);
      if (fault) return fails(fault);
      if (this.isUnlucky('outage')) {
        return fails(this.random.oneOf(['engine_lost', 'setup_failed', 'timeout']));
      }
      if (!isBase && this.isRed(commit)) return fails(this.settings.failsAs ?? 'command_failed');
      if (!isBase && this.isUnlucky('flake')) return fails('command_failed');
      return { ...SUCCEEDED, unverified: this.trees.get(commit).red };
    };
    this.#add(nodeId, { originCommit, commit, afresh, unverified: [], finish }, 10);
  }

  #land({ originCommit, commit, spec }) {
    assert(!this.open().some(({ nodeId }) => nodeId === CHILDREN.landing), 'Two landings are under way');
    this.#expectVerified({ originCommit, commit }, spec.verificationId);
    this.#expectApproved(commit, spec);
    for (const { key, runId } of spec.items) {
      assert.equal(this.#visitOf(key).id, runId, `${key} has newer work`);
      assert.notEqual(this.named(key).at(-1).outcome, 'cancel');
      if (!this.settings.odds.reopening) this.#expectNeeds(key, commit);
    }

    const finish = () => {
      if (this.isUnlucky('busyBase')) this.moveBase();
      if (this.head !== originCommit) return { ...SUCCEEDED, outcome: 'moved' };
      if (this.isUnlucky('refusal')) return fails('publish_failed');
      if (spec.land === 'pull_request' && commit !== originCommit) {
        return {
          ...SUCCEEDED,
          outcome: 'published',
          pullRequest: { number: spec.round, url: '', state: 'open' },
        };
      }
      for (const { runId } of spec.items) assert(!this.landed.includes(runId), `${runId} lands twice`);
      this.landed.push(...spec.items.map(({ runId }) => runId));
      this.head = commit;
      return { ...SUCCEEDED, outcome: 'landed' };
    };
    this.#add(CHILDREN.landing, { ...spec, originCommit, commit, finish });
  }

  #expectVerifiedBase({ originCommit, mayFail }) {
    const base = this.named(CHILDREN.base).findLast((row) => row.commit === originCommit);
    assert.deepEqual([base.status, base.unverified], ['succeeded', mayFail]);
  }

  #expectVerified({ commit }, verificationId) {
    const verification = this.rows.find(({ id }) => id === verificationId);
    assert.deepEqual([verification.commit, verification.status], [commit, 'succeeded']);
  }

  /** Each patch that the commit adds to its base. */
  #expectApproved(commit, { combinationId, approvalIds, land }) {
    const { commits } = this.rows.find(({ id }) => id === combinationId).output;
    const approvals = this.rows.filter(
      ({ id, outcome }) => approvalIds.includes(id) && outcome === 'approve',
    );
    const approved = approvals.flatMap(({ decided }) => decided.items.map(({ fingerprint }) => fingerprint));
    for (const { key, fingerprint } of commits) {
      assert(approved.includes(fingerprint), `${key} is not approved`);
    }
    if (commits.length === 0) return;
    assert.equal(commits.at(-1).commit, commit);
    const waived = approvals.flatMap(({ decided }) => decided.waived);
    for (const name of land === 'merge' ? this.trees.get(commit).red : []) assert(waived.includes(name));
  }

  #expectNeeds(key, commit) {
    for (const need of this.items.find((each) => each.key === key).needs) {
      const isThere = this.trees.get(commit).patches.has(need) || this.#visitOf(need).outcome === 'unchanged';
      assert(isThere, `${commit} lacks ${need}, which ${key} needs`);
    }
  }
}

/** Both are there and neither was made on the other, or one was made on the other and that is missing. */
function areAtOdds(patches, [a, b], only = undefined) {
  const isOn = (upper, lower) => patches.get(upper)?.on.has(lower);
  if (patches.has(a) && patches.has(b)) return !isOn(a, b) && !isOn(b, a);
  return (only !== b && isOn(a, b) === true) || (only !== a && isOn(b, a) === true);
}
