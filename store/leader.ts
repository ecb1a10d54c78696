import { Client } from 'pg';

/** A frozen holder stops sending queries, and Postgres then ends its session, and with it the lock. */
const HOLDER_TIMEOUT_MS = 15_000;
const RENEW_EVERY_MS = 3000;

/**
 * Does `work` unless another worker is the leader. Its signal also aborts when the leader's lock is lost,
 * which the holder may learn late: what the work stores must be safe to store twice.
 */
export async function whileLeading(
  connectionString: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const lost = new AbortController();
  const lose = (error: unknown): void => lost.abort(error);
  const client = new Client({
    connectionString,
    connectionTimeoutMillis: HOLDER_TIMEOUT_MS,
    query_timeout: HOLDER_TIMEOUT_MS,
    options: `-c idle_session_timeout=${HOLDER_TIMEOUT_MS}`,
  }).on('error', lose);

  await client.connect();
  const renewal = setInterval(() => void client.query('SELECT 1').catch(lose), RENEW_EVERY_MS);
  try {
    const { rows } = await client.query<{ leads: boolean }>(
      'SELECT pg_try_advisory_lock(hashtextextended($1, 0)) AS leads',
      ['leader'],
    );
    if (rows[0]?.leads) await work(AbortSignal.any([signal, lost.signal]));
  } finally {
    clearInterval(renewal);
    await client.end();
  }
}
