import { type AuditEntry, describeDetails } from '../../domain/people/audit';
import { shorten } from '../../domain/common/text';
import { type Columns, cursorOption, limitOption, printPage } from '../listing';
import { printable } from '../output';
import { openSession, type Program } from '../session';

export const AUDIT_COLUMNS: Columns<AuditEntry> = {
  'TIME (UTC)': ({ at }) => at.slice(0, 19).replace('T', ' '),
  WHO: ({ actor, channel }, paint) => `${printable(actor)} ${paint.dim(channel)}`,
  DID: ({ action, isConfirmed }, paint) =>
    isConfirmed ? action : `${action} ${paint.yellow('(unconfirmed)')}`,
  TO: ({ subjectId, subjectName }, paint) =>
    `${paint.dim(subjectId?.slice(0, 8) ?? '-       ')} ${shorten(printable(subjectName ?? ''), 40)}`,
  WITH: (entry) => shorten(printable(describeDetails(entry)).replace(/\s+/g, ' '), 60),
};

export function addAuditCommand(program: Program): void {
  program
    .command('audit')
    .description('Show who started, decided, cancelled or changed what')
    .option('--actor <name>', 'only what this member did')
    .option('--search <text>', "text in the member's name, the action or its subject's name")
    .addOption(limitOption())
    .addOption(cursorOption())
    .action(async (query) => {
      const { client, out } = openSession(program);
      printPage(out, await client.audit(query), AUDIT_COLUMNS, 'Nothing in the audit log matches.');
    });
}
