// An agent's background commands, as /proc shows them. A process can end at any moment, so each read may fail.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { unlessItThrows } from '../unless-it-throws';

interface Process {
  pid: number;
  parent: number;
  session: number;
  cpuTicks: number;
}

export interface Command {
  pids: number[];
  /** It listens on a port or watches files, as a program does that never ends by itself. */
  serves: boolean;
}

const TCP_LISTEN = '0A';

/** `cpuTicks` also counts programs that the agent has detached, since a command may be waiting for one. */
export function readBackground(): { commands: Command[]; cpuTicks: number } {
  const all = readdirSync('/proc').flatMap(readProcess);
  const cli = all.find(({ parent }) => parent === process.pid);
  if (!cli) return { commands: [], cpuTicks: 0 };

  const childrenOf = ({ pid }: Process): Process[] => all.filter(({ parent }) => parent === pid);
  const family = (head: Process): number[] => [head.pid, ...childrenOf(head).flatMap(family)];
  // The CLI may be a launcher and its child. An MCP server has another stdout, and a command another session.
  const stdout = openFile(cli.pid, '1');
  const parts = all.filter(({ pid, session }) => session === cli.session && openFile(pid, '1') === stdout);
  const heads = parts.flatMap(childrenOf).filter(({ session }) => session !== cli.session);

  const serving = new Set(['anon_inode:inotify', ...listeningSockets()]);
  return {
    commands: heads.map(family).map((pids) => ({
      pids,
      serves: pids.flatMap(openFiles).some((file) => serving.has(file)),
    })),
    cpuTicks: all
      .filter(({ pid, session }) => pid !== process.pid && session !== cli.session)
      .reduce((sum, { cpuTicks }) => sum + cpuTicks, 0),
  };
}

function readProcess(name: string): Process[] {
  const stat = /^\d+$/.test(name) && unlessItThrows(() => readFileSync(`/proc/${name}/stat`, 'utf8'));
  if (!stat) return [];
  // The fields after the program's name, which may hold anything.
  const fields = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
  const [, parent = 0, , session = 0] = fields;
  const cpuTicks = fields.slice(11, 15).reduce((sum, ticks) => sum + ticks);
  return [{ pid: Number(name), parent, session, cpuTicks }];
}

function listeningSockets(): string[] {
  return ['tcp', 'tcp6']
    .flatMap((table) => unlessItThrows(() => readFileSync(`/proc/net/${table}`, 'utf8'))?.split('\n') ?? [])
    .map((row) => row.trim().split(/\s+/))
    .filter((columns) => columns[3] === TCP_LISTEN)
    .map((columns) => `socket:[${columns[9] ?? ''}]`);
}

function openFiles(pid: number): string[] {
  return (unlessItThrows(() => readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap(
    (fd) => openFile(pid, fd) ?? [],
  );
}

function openFile(pid: number, fd: string): string | undefined {
  return unlessItThrows(() => readlinkSync(`/proc/${pid}/fd/${fd}`));
}

export function killCommands(commands: Command[]): void {
  for (const pid of commands.flatMap(({ pids }) => pids)) unlessItThrows(() => process.kill(pid, 'SIGKILL'));
}
