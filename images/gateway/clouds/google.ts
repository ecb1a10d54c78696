// What needs Google's library. It is a bundle of its own, which the gateway loads for its first call to Vertex AI.
import { GoogleToken, type Transporter } from 'google-auth-library';

/** So that no token ends between here and Google. */
const RENEW_EARLY_MS = 5 * 60_000;

export interface TokenSource {
  /** The same token while it lasts, unless `renew` is set. */
  token(renew: boolean): Promise<string>;
}

/** The library is given its key and its way out, so it looks for neither on the machine. */
export function tokenSource(
  email: string,
  key: string,
  exchange: (form: URLSearchParams) => Promise<unknown>,
): TokenSource {
  const transporter = {
    request: async ({ data }: { data: URLSearchParams }) => ({ data: await exchange(data) }),
  };
  const tokens = new GoogleToken({
    email,
    key,
    scope: 'https://www.googleapis.com/auth/cloud-platform',
    eagerRefreshThresholdMillis: RENEW_EARLY_MS,
    transporter: transporter as unknown as Transporter,
  });
  return { token: async (renew) => (await tokens.getToken({ forceRefresh: renew })).access_token ?? '' };
}
