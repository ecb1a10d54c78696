// Each worker runs this in the gateway's container, to reach its files: one request a line in, one answer a line out.
import { existsSync, readdirSync, readFileSync, rmSync, statfsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { FileRequest } from '../../domain/network/gateway';
import { spaceOf } from '../../domain/sandbox/disk-space';
import { replaceFile } from './replace-file';

function answer(request: FileRequest): string {
  const { path } = request;
  if (request.action === 'read') return existsSync(path) ? readFileSync(path, 'utf8') : '';
  if (request.action === 'list') return readdirSync(path).join('\n');
  if (request.action === 'space') return JSON.stringify(spaceOf(statfsSync(path)));
  if (request.action === 'write') replaceFile(path, request.content);
  else rmSync(path, { force: true });
  return '';
}

createInterface({ input: process.stdin }).on('line', (line) => {
  console.log(JSON.stringify(answer(JSON.parse(line) as FileRequest)));
});
