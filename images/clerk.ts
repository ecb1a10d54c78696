// Runs beside the gateway, once for each worker, and reads and writes the gateway's files for it.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Errand } from '../domain/network/gateway';

function carryOut({ path, action, content }: Errand): string {
  if (action === 'list') return readdirSync(path).join('\n');
  if (action === 'remove') {
    rmSync(path, { force: true });
    return '';
  }
  if (content === undefined) return existsSync(path) ? readFileSync(path, 'utf8') : '';
  // The gateway may be reading it.
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, content);
  renameSync(draft, path);
  return '';
}

createInterface({ input: process.stdin }).on('line', (line) => {
  console.log(JSON.stringify(carryOut(JSON.parse(line) as Errand)));
});
