import { PAUSE } from '../support/api';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

test('the hardening, as read from inside the container', async () => {
  const script = String.raw`
    status() { awk -v field="$1:" '$1 == field { print $2 }' /proc/self/status; }
    cgroup() { cat "/sys/fs/cgroup/$1" 2>/dev/null || cat "/sys/fs/cgroup/$2"; }
    echo "uid=$(id -u)"
    for field in CapEff CapBnd NoNewPrivs Seccomp; do echo "$field=$(status $field)"; done
    echo "init=$(cat /proc/1/comm)"
    echo "addresses=$(node -p 'Object.keys(os.networkInterfaces()).join()')"
    echo "routes=$(tail -n +2 /proc/net/route | wc -l)"
    echo "memory=$(cgroup memory.max memory/memory.limit_in_bytes)"
    echo "pids=$(cgroup pids.max pids/pids.max)"
    echo "cpu=$(cgroup cpu.max cpu/cpu.cfs_quota_us | cut -d' ' -f1)"
    echo "writable=$(awk '$4 ~ /^rw/ && $2 !~ /^\/(proc|dev|sys)/ { print $2 }' /proc/mounts | sort | xargs)"
    echo "sockets=$(find / -type s -not -path '/proc/*' 2>/dev/null | xargs)"
    echo "job=$(touch /work/job/job.json 2>&1 | grep -o 'Permission denied')"
    echo "gateway=$(rm /runtree/socket/gateway/http.sock 2>&1 | grep -o 'Read-only')"`;
  const run = await api.start(script, { limits: { memoryMb: 256, pids: 100, cpus: 0.5 } });

  expect(Object.fromEntries((await run.output()).map((line) => line.split('=')))).toEqual({
    uid: '1000',
    CapEff: '0000000000000000',
    CapBnd: '0000000000000000',
    NoNewPrivs: '1',
    Seccomp: '2',
    init: 'docker-init',
    addresses: 'lo',
    routes: '0',
    memory: String(256 * 1024 * 1024),
    pids: '100',
    cpu: '50000',
    writable: '/tmp /work',
    sockets: '/runtree/socket/gateway/http.sock',
    job: 'Permission denied',
    gateway: 'Read-only',
  });
});

test('nothing of the host is mounted, and a second start of the container runs nothing', async () => {
  const run = await (await api.start(`echo ran; ${PAUSE}`)).paused();
  const { Mounts } = await run.container.inspect();
  expect(Mounts.map(({ Type }) => Type)).toEqual(['volume', 'volume', 'volume']);

  process.kill(stack.pid('worker'), 'SIGSTOP');
  try {
    await run.resume();
    await run.container.wait();
    await run.container.start();
    expect((await run.container.wait()).StatusCode).toBe(75);
  } finally {
    process.kill(stack.pid('worker'), 'SIGCONT');
  }

  expect(await run.output()).toEqual(['ran', 'paused']);
});

test("a forged frame cannot turn a command's failure into success", async () => {
  const forged = '{"kind":"end","at":1,"ending":{"reason":"exited","exitCode":0}}';
  const run = await api.start(
    `echo '${forged}' > /proc/$PPID/fd/1; echo garbage > /proc/$PPID/fd/1; kill -9 $PPID`,
  );

  expect(await run.finished()).toMatchObject({ status: 'failed', failure: { code: 'command_failed' } });
  expect(await run.texts('debug')).toEqual(['garbage']);
});
