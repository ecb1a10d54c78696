import { z } from 'zod';
import { Health } from '../../domain/engine/health';
import { MAX_ATTACHMENT_BYTES } from '../../domain/sandbox/limits';
import { pageOf, PageQuery } from '../../domain/common/page';
import { Secret, SecretChanges, SecretInput } from '../../domain/secret/secret';
import { Attachment, AttachmentName } from '../../domain/task/upload';
import {
  getAttachment,
  getAttachmentContent,
  listAttachments,
  uploadAttachment,
} from '../../operations/tasks/attachments';
import { checkHealth } from '../../operations/health/check';
import { editSecret, listSecrets, removeSecret, setSecret } from '../../operations/secrets/secrets';
import { route } from '../route';

export const workspaceRoutes = [
  route(
    'POST /secrets',
    { summary: 'Store or replace a secret', role: 'admin', body: SecretInput, answer: Secret, creates: true },
    ({ services, actor, body }) => setSecret(services, actor, body),
  ),
  route(
    'GET /secrets',
    { summary: 'List secrets, without their values', role: 'member', answer: pageOf(Secret) },
    ({ services, actor }) => listSecrets(services, actor),
  ),
  route(
    'PATCH /secrets/:name',
    {
      summary: 'Say whether a secret may enter sandboxes',
      role: 'admin',
      body: SecretChanges,
      answer: Secret,
    },
    ({ services, actor, name, body }) => editSecret(services, actor, name, body),
  ),
  route('DELETE /secrets/:name', { summary: 'Remove a secret', role: 'admin' }, ({ services, actor, name }) =>
    removeSecret(services, actor, name),
  ),

  route(
    'POST /attachments',
    {
      summary: 'Upload a file for tasks to attach',
      query: z.strictObject({ name: AttachmentName }),
      upload: { maxBytes: MAX_ATTACHMENT_BYTES },
      answer: Attachment,
      creates: true,
    },
    ({ services, actor, query, bytes }) => uploadAttachment(services, actor, query.name, bytes),
  ),
  route(
    'GET /attachments',
    { summary: 'List attachments', query: PageQuery, answer: pageOf(Attachment) },
    ({ services, actor, query }) => listAttachments(services, actor, query),
  ),
  route(
    'GET /attachments/:id',
    { summary: "Read an attachment's name and size", answer: Attachment },
    ({ services, actor, id }) => getAttachment(services, actor, id),
  ),
  route(
    'GET /attachments/:id/content',
    { summary: 'Download an attachment', answer: 'application/octet-stream' },
    ({ services, actor, id }) => getAttachmentContent(services, actor, id),
  ),

  route(
    'GET /health',
    { summary: 'Check everything that a run depends on', answer: Health },
    ({ services, actor }) => checkHealth(services, actor),
  ),
];
