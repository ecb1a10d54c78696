// The routes of a workspace's own work and people.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { upsertAccount } from '../../../store/chat-accounts';
import { openDatabase } from '../../../store/database';
import { newName } from '../../support/organisations';
import { join, newEmail } from '../../support/people';
import { makeRepo } from '../../support/repo';
import { sharedStack } from '../../support/stack';
import { saveWorkflow } from '../../support/triggers';
import { storeRuns } from '../../support/usage';
import { sh, startWorkflow, workflowFile, workflowHandle } from '../../support/workflow';

const WORK_AND_ASK = `
  work: ${sh('echo a > a.txt', 'next: ask')}
  ask: { kind: human, next: done }
  done: { kind: end }`;
const SOURCE = workflowFile('\n  done: { kind: end }');

/** The stack's own address. These channels are off, so nothing is sent to it. */
let credentials;

const task = (own) => ({ projectId: own.projects, title: 'A task', agent: 'command', prompt: 'true' });
const batch = (own) => ({ projectId: own.projects, items: [{ title: 'One', prompt: 'Do it' }] });
const fallback = (profileId) => ({ onLimit: { action: 'fallback', profileId } });
/** On a file that is not there, so that nothing is decided or sent. */
const comments = (since) => [{ path: 'missing.txt', line: 1, side: 'old', since, body: 'Why?' }];

const batchReferences = (route) => ({
  [`${route} taskId`]: (theirs, own) => ({ body: { projectId: own.projects, taskId: theirs.tasks } }),
  [`${route} profile`]: (theirs, own) => ({ body: { ...batch(own), profile: theirs.profileName } }),
});

export default {
  forViewers: [
    'PATCH /me',
    'POST /tokens',
    'DELETE /tokens/{id}',
    'POST /workspaces/{id}/switch',
    'POST /channels/{id}/link-codes',
    'DELETE /chat-accounts/{id}',
    'POST /workflows/validate',
    'POST /workflows/graph',
  ],
  readsForMembers: [
    'GET /members',
    'GET /secrets',
    'GET /secrets/{name}/uses',
    'GET /projects/{id}/issues',
    'GET /projects/{id}/environment',
    'GET /projects/{id}/workflows',
    'GET /projects/{id}/config',
  ],
  forAdmins: [
    'POST /projects',
    'PATCH /projects/{id}',
    'POST /projects/{id}/archive',
    'POST /projects/{id}/unarchive',
    'POST /projects/{id}/consent',
    'POST /secrets',
    'PATCH /secrets/{name}',
    'DELETE /secrets/{name}',
    'DELETE /runs/{id}',
    'PATCH /members/{id}',
    'DELETE /members/{id}',
    'POST /invitations',
    'GET /invitations',
    'DELETE /invitations/{id}',
    'GET /audit',
    'GET /audit/actors',
    'POST /channels',
    'PATCH /channels/{id}',
    'DELETE /channels/{id}',
    'POST /channels/{id}/test',
  ],
  forInstallAdmin: ['DELETE /engines/{name}', 'DELETE /setup-cache', 'POST /password-resets'],
  ofTheInstall: ['DELETE /engines/{name}'],

  requests: {
    'POST /projects/{id}/snapshots': { query: `?commit=${'0'.repeat(40)}` },
    'POST /projects/{id}/config': { body: { config: '' } },
    'POST /projects/{id}/workflows/{name}/runs': (own) => ({
      body: { inputs: { prompt: 'Do it' } },
      path: [own.projects, 'change'],
    }),
    'POST /tasks': (own) => ({ body: task(own) }),
    'GET /tasks/{id}/runs': (own) => ({ path: [own.nodeTask] }),
    'POST /workflows': { body: { source: SOURCE } },
    'POST /batches': (own) => ({ body: batch(own) }),
    'POST /batches/preview': (own) => ({ body: batch(own) }),
    'GET /runs/{id}/file': { query: '?path=a.txt' },
    'POST /runs/{id}/decision': { body: { choice: 'approve' } },
    'POST /runs/{id}/priority': { body: { priority: 'high' } },
    'POST /runs/{id}/messages': (own) => ({ body: { text: 'Hello' }, path: [own.work] }),
    'POST /runs/{id}/follow-up': { body: { prompt: 'true' } },
    'POST /runs/{id}/replay': (own) => ({ path: [own.taskRun] }),
    'POST /runs/{id}/restart': (own) => ({ path: [own.taskRun] }),
    'POST /triggers': (own) => ({ body: { kind: 'webhook', name: newName(), workflowId: own.workflows } }),
    'PATCH /secrets/{name}': { body: { allowInSandbox: true } },
    'PATCH /members/{id}': { body: { role: 'viewer' } },
    'GET /schedule-preview': { query: '?cron=0+3+*+*+*' },
    'POST /password-resets': { body: { email: newEmail() } },
  },

  idsIn: {
    attachmentIds: 'attachments',
    parentRunId: 'root',
    parentTaskId: 'tasks',
    profileId: 'profiles',
    projectId: 'projects',
    projectIds: 'projects',
    questionId: 'question',
    rootRunId: 'root',
    since: 'work',
    snapshotId: 'snapshot',
    subjectId: 'projects',
    taskId: 'tasks',
    workflowId: 'workflows',
  },
  references: {
    ...batchReferences('POST /batches'),
    ...batchReferences('POST /batches/preview'),
    'POST /profiles onLimit.profileId': (theirs) => ({
      body: { name: newName(), agent: 'claude', ...fallback(theirs.profiles) },
    }),
    'PATCH /profiles/{id} onLimit.profileId': (theirs) => ({ body: fallback(theirs.spareProfile) }),
    'POST /runs/{id}/replay fromRunId': (theirs, own) => ({
      body: { fromRunId: theirs.end },
      path: [own.ended],
    }),
    'POST /runs/{id}/decision comments.since': (theirs) => ({
      body: { choice: 'reject', comments: comments(theirs.work) },
    }),
    'POST /runs/{id}/messages comments.since': (theirs, own) => ({
      body: { comments: comments(theirs.work) },
      path: [own.work],
    }),
    'POST /channels projectIds': (theirs) => ({
      body: { name: newName(), kind: 'slack', enabled: false, credentials, projectIds: [theirs.projects] },
    }),
    'POST /triggers taskId': (theirs) => ({
      body: { kind: 'webhook', name: newName(), taskId: theirs.tasks },
    }),
  },
  notReferences: [
    'POST /channels settings.chatId',
    'POST /channels settings.applicationId',
    // These take the same body as saving does, and read only its source.
    'POST /workflows/validate projectId',
    'POST /workflows/graph projectId',
  ],

  async make(api) {
    const stack = await sharedStack();
    const made = async (path, body) => (await api.post(path, body)).id;
    const repo = makeRepo();
    const project = await api.project(repo.path);
    const root = await startWorkflow(api, WORK_AND_ASK, { project });
    const workflow = await saveWorkflow(api, { project });
    const ended = workflowHandle(api, await api.post(`/workflows/${workflow.id}/runs`));
    const taskRun = await api.start('true', { project });
    await api.task('true', { project, parentTaskId: taskRun.taskId });

    const [secret, profileName] = [newName('KEY').replace('-', '_'), newName()];
    await api.post('/secrets', { name: secret, value: 'made-up-value' });
    const trigger = await api.post('/triggers', { kind: 'webhook', taskId: taskRun.taskId });
    await api.post('/triggers', { kind: 'webhook', workflowId: workflow.id });
    // Unsigned, so it is logged and starts nothing.
    await fetch(trigger.hookUrl, { method: 'POST', body: '{}' });
    credentials = { url: api.url };
    const channelId = await made('/channels', { name: 'alerts', kind: 'slack', enabled: false, credentials });
    const { id: userId } = await join(api, 'someone');
    const db = openDatabase(stack.record.databaseUrl);
    const chatAccount = { channelId, userId, chatUserId: '1', chatName: 'someone' };
    const commit = repo.git('rev-parse', 'HEAD');
    const pack = execFileSync('git', ['pack-objects', '--revs', '--stdout', '-q'], {
      cwd: repo.path,
      input: commit,
    });

    await Promise.all([ended.finished(), taskRun.finished(), root.at('ask')]);
    const work = await root.node('work');
    const question = randomUUID();
    await stack.sql(
      "INSERT INTO questions (id, run_id, text, choices, asked_at, deadline) VALUES ($1, $2, 'Why?', '{}', now(), now())",
      [question, work.id],
    );
    await storeRuns(stack, api, project, [{ usd: 1 }]);
    return {
      channels: channelId,
      'chat-accounts': (await upsertAccount(db, chatAccount).finally(() => db.$disconnect())).id,
      triggers: trigger.id,
      deliveries: (await api.get(`/triggers/${trigger.id}/deliveries`)).items[0].id,
      projects: project.id,
      tasks: taskRun.taskId,
      runs: (await root.at('ask')).id,
      attachments: await made('/attachments?name=a.txt', Buffer.from('a')),
      secrets: secret,
      profiles: await made('/profiles', { name: profileName, agent: 'claude' }),
      workflows: workflow.id,
      members: userId,
      invitations: await made('/invitations', { name: 'invited', email: newEmail() }),
      tokens: await made('/tokens', { name: 'ci' }),

      root: root.id,
      work: work.id,
      nodeTask: work.taskId,
      question,
      ended: ended.id,
      end: (await ended.node('done')).id,
      taskRun: taskRun.id,
      snapshot: await made(`/projects/${project.id}/snapshots?commit=${commit}`, pack),
      profileName,
      spareProfile: await made('/profiles', { name: 'spare', agent: 'claude' }),
    };
  },
};
