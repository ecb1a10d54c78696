import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MESSAGE_HEADING } from '../../../domain/sandbox/asking';
import { MESSAGE_HOOK } from '../../layout';
import { unlessItThrows } from '../unless-it-throws';

/** Several CLIs cut a hook's output at 10,000 bytes. */
const MAX_HOOK_BYTES = 9000;

/** What a CLI might cut or escape is also put in a file, unless the disk is full. */
export function hookText(news: string[]): string {
  if (news.length === 0) return '';
  const text = news.join('\n\n');
  const bytes = Buffer.from(text);
  const isCut = bytes.length > MAX_HOOK_BYTES;
  const file = (isCut || /[<>]/.test(text)) && unlessItThrows(() => save(text));
  if (!file) return `${MESSAGE_HEADING}\n\n${text}`;

  const note = isCut
    ? `This is only its start. Read the rest now, with: cat ${file}`
    : `Its exact text is in ${file}`;
  return `${MESSAGE_HEADING}\n\n${bytes.toString('utf8', 0, MAX_HOOK_BYTES)}\n\n(${note})`;
}

function save(text: string): string {
  const file = join(mkdtempSync(`${MESSAGE_HOOK}-`), 'message.txt');
  writeFileSync(file, text);
  return file;
}
