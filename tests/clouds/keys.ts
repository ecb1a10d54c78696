// Made-up credentials, in the shapes and files that the clouds give them.
import { generateKeyPairSync, randomBytes } from 'node:crypto';

export function awsKey({ temporary = false } = {}) {
  const id = `${temporary ? 'ASIA' : 'AKIA'}${randomBytes(8).toString('hex').toUpperCase()}`;
  const secret = randomBytes(30).toString('base64');
  const token = temporary ? randomBytes(200).toString('base64') : undefined;
  const file = temporary
    ? `[default]\naws_access_key_id=${id}\naws_secret_access_key=${secret}\naws_session_token=${token}\n`
    : `\uFEFFAccess key ID,Secret access key\r\n${id},${secret}\r\n`;
  return { id, secret, token, file };
}

export const bedrockApiKey = () => `ABSK${randomBytes(94).toString('base64')}`;
export const azureKey = () => randomBytes(42).toString('hex');

export function serviceAccountKey() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const fields = {
    type: 'service_account',
    project_id: 'acme-models',
    private_key_id: randomBytes(20).toString('hex'),
    private_key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    client_email: 'runtree@acme-models.iam.gserviceaccount.com',
    token_uri: 'https://oauth2.googleapis.com/token',
    universe_domain: 'googleapis.com',
  };
  return { fields, publicKey, file: JSON.stringify(fields, null, 2) };
}
