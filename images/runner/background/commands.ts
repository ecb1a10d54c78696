// An agent's background commands, as /proc shows them. A process can end at any moment, so each read may fail.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { unlessItThrows } from '../unless-it-throws';

interface Process {
  pid: number;
  name: string;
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
const SHELLS = ['sh', 'bash', 'dash'];

/** `cpuTicks` also counts programs that the agent has detached, since a command may be waiting for one. */
export function readBackground(): { commands: Command[]; cpuTicks: number } {
  const all = readProcesses();
  const cli = all.find(({ parent }) => parent === process.pid);
  if (!cli) return { commands: [], cpuTicks: 0 };

  const childrenOf = ({ pid }: Process): Process[] => all.filter(({ parent }) => parent === pid);
  const family = (head: Process): number[] => [head.pid, ...childrenOf(head).flatMap(family)];
  // The CLI may be a launcher and its child. An MCP server has another stdout, and a command another session.
  const stdout = openFile(cli.pid, '1');
  const parts = all.filter(({ pid, session }) => session === cli.session && openFile(pid, '1') === stdout);
  const heads = parts.flatMap(childrenOf).filter(({ session }) => session !== cli.session);

  const serves = servingTest();
  return {
    commands: heads.map(family).map((pids) => ({ pids, serves: pids.some(serves) })),
    cpuTicks: all
      .filter(({ pid, session }) => pid !== process.pid && session !== cli.session)
      .reduce((sum, { cpuTicks }) => sum + cpuTicks, 0),
  };
}

export function readSessions(): Set<number> {
  return new Set(readProcesses().map(({ session }) => session));
}

/** The programs outside these sessions that will end by themselves, detached ones too. A CLI may keep an idle shell. */
export function readJobs(ownSessions: Set<number>): Process[] {
  const others = readProcesses().filter(({ session }) => !ownSessions.has(session));
  if (others.length === 0) return [];
  const serves = servingTest();
  const servers = new Set(others.filter(({ pid }) => serves(pid)).map(({ session }) => session));
  return others.filter(({ name, session }) => !servers.has(session) && !SHELLS.includes(name));
}

function servingTest(): (pid: number) => boolean {
  const serving = new Set(['anon_inode:inotify', ...listeningSockets()]);
  return (pid) => openFiles(pid).some((file) => serving.has(file));
}

function readProcesses(): Process[] {
  return readdirSync('/proc').flatMap(readProcess);
}

function readProcess(pid: string): Process[] {
  const stat = /^\d+$/.test(pid) && unlessItThrows(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  if (!stat) return [];
  // The fields after the program's name, which may hold anything.
  const fields = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
  const [, parent = 0, , session = 0] = fields;
  const cpuTicks = fields.slice(11, 15).reduce((sum, ticks) => sum + ticks);
  const name = stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')'));
  return [{ pid: Number(pid), name, parent, session, cpuTicks }];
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
