import type { Scope } from '../../domain/common/shapes';
import { RunFault } from '../../domain/run/failure';
import { type Check, failed, type Health, passed } from '../../domain/engine/health';
import { DEFAULT_SECRETS } from '../../domain/agent/provider';
import { counted } from '../../domain/common/text';
import { databaseAnswers } from '../../store/database';
import { selectLiveEngines } from '../../store/engines';
import { loadProfiles } from '../../store/profiles';
import { unsealSecrets } from '../../store/secrets';
import type { Services } from '../services';

export { isOutOfConnections } from '../../store/database';

/** Whether the API can record and deliver work. */
export async function checkServers({ db, temporal }: Services): Promise<Health> {
  const [postgresUp, temporalUp] = await Promise.all([databaseAnswers(db), temporal.answers()]);
  const check = (name: string, isUp: boolean, setting: string): Check =>
    isUp
      ? passed(name, 'answers')
      : failed(name, `does not answer. Read logs/${name}.log in RUNTREE_HOME, or check ${setting}.`);
  return {
    checks: [
      check('postgres', postgresUp, 'DATABASE_URL'),
      check('temporal', temporalUp, 'TEMPORAL_ADDRESS'),
    ],
  };
}

/** Everything that a run depends on. */
export async function checkHealth(services: Services, scope: Scope): Promise<Health> {
  const { checks } = await checkServers(services);
  return { checks: [...checks, ...(await checkEngines(services)), await checkSecrets(services, scope)] };
}

async function checkEngines({ db }: Services): Promise<Check[]> {
  const engines = await selectLiveEngines(db);
  if (engines.length === 0) {
    return [
      failed(
        'worker',
        'none has reported lately. Read logs/worker.log in RUNTREE_HOME, or run `runtree up`.',
      ),
    ];
  }
  return engines.flatMap(({ name, slots, checks }) => [
    passed('worker', `engine ${name}, ${counted(slots, 'slot')}`),
    ...checks,
  ]);
}

async function checkSecrets({ db, secretsKey }: Services, scope: Scope): Promise<Check> {
  try {
    const secrets = await unsealSecrets(db, secretsKey, scope);
    const named = (await loadProfiles(db, scope)).map(({ credential }) => credential);
    const wanted = [...Object.values(DEFAULT_SECRETS).flat(), ...named];
    const keys = secrets.filter(({ name, cloud }) => cloud !== null || wanted.includes(name));
    if (keys.length > 0) return passed('secrets', `${counted(keys.length, 'model key')} stored`);
    const detail = 'no agent has a key. Store one with `runtree secret set ANTHROPIC_API_KEY`, for example.';
    return { name: 'secrets', status: 'warning', detail };
  } catch (error) {
    if (!(error instanceof RunFault)) throw error;
    return failed(
      'secrets',
      `${error.reason}. Restore the secrets key, or run \`runtree secret set\` again.`,
    );
  }
}
