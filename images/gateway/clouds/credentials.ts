import type { OutgoingHttpHeaders } from 'node:http';
import type { CloudAccount } from '../../../domain/agent/cloud';
import type { Network } from '../../../domain/network/gateway';
import { accessToken } from './access-tokens';

/** The headers with which a cloud accepts one try of a call. `key` is as `readCloudCredential` stores it. */
export async function cloudCredentials(
  account: CloudAccount,
  key: string,
  { url, body, network, renew }: { url: URL; body: Buffer; network: Network; renew: boolean },
): Promise<OutgoingHttpHeaders> {
  switch (account.provider) {
    case 'azure':
      return { 'api-key': key };
    case 'vertex':
      return { authorization: `Bearer ${await accessToken(account, key, network, { renew })}` };
    case 'bedrock': {
      const [accessKeyId = '', secretAccessKey, sessionToken] = key.split('\n');
      if (!secretAccessKey) return { authorization: `Bearer ${key}` };
      const { sign } = await import('./aws.js');
      return sign({ accessKeyId, secretAccessKey, sessionToken }, account.region, url, body);
    }
  }
}
