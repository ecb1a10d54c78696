// Reads a cloud's key file as users save it. Only its secret parts are stored, one a line, since redaction goes by lines.
import { z } from 'zod';
import { isRecord, parseJson } from '../common/json';
import { invalid, validate } from '../common/refusal';
import { patched } from '../common/shapes';
import { CloudAccount, type CloudInput, cloudLookingIn, CLOUDS } from './cloud';

export const NEVER_IN_SANDBOX = 'cannot be true for a cloud credential, which never enters a sandbox';

interface Given {
  name: string;
  value: string;
  baseUrl?: string | null;
  cloud?: CloudInput | null;
  allowInSandbox?: boolean;
}

interface Stored {
  baseUrl: string | null;
  cloud: CloudAccount | null;
}

interface Credential {
  value: string;
  cloud: CloudAccount;
}

/** What to store, or undefined for a secret that is no cloud credential. `stored` is the secret that it replaces. */
export function readCloudCredential(given: Given, stored: Stored | undefined): Credential | undefined {
  const asked = cloudOf(given, stored);
  if (!asked) return undefined;
  if (given.allowInSandbox) throw invalid('allowInSandbox', NEVER_IN_SANDBOX);

  const settings =
    stored?.cloud?.provider === asked.provider ? patched<CloudInput>(stored.cloud, asked) : asked;
  if (settings.provider === 'vertex') return readServiceAccount(given.value, settings);
  const cloud = accountFrom(settings);
  if (cloud.provider === 'bedrock') return { cloud, value: readAwsKey(given.value) };
  if (!(given.baseUrl === undefined ? stored?.baseUrl : given.baseUrl)) {
    throw invalid('baseUrl', "must be the resource's endpoint, like https://acme.openai.azure.com");
  }
  if (!/^\w+$/.test(given.value)) throw invalid('value', "must be one of the resource's keys, and only that");
  return { cloud, value: given.value };
}

/** A new secret is a cloud's if it has the name under which agents look for that cloud. */
function cloudOf({ name, cloud }: Given, stored: Stored | undefined): CloudInput | null {
  const named = cloudLookingIn(name);
  if (named && cloud && cloud.provider !== named) {
    throw invalid('name', `${name} is where agents look for ${CLOUDS[named].label}. Choose another`);
  }
  if (cloud !== undefined) return cloud;
  const provider = stored ? stored.cloud?.provider : named;
  return provider ? { provider } : null;
}

function accountFrom(cloud: object): CloudAccount {
  return validate(z.object({ cloud: CloudAccount }), { cloud }).cloud;
}

/** For a redactor that leaves out secrets of several lines. The first and last line of a PEM key are no secret. */
export function partsOf<Secret extends Pick<Stored, 'cloud'> & { value: string }>(secret: Secret): Secret[] {
  if (!secret.cloud) return [secret];
  const lines = secret.value.split('\n').filter((line) => !line.startsWith('-----'));
  return lines.map((value) => ({ ...secret, value }));
}

/** A field's value, by any of the names that AWS's tools give it, in INI, JSON or a shell's assignments. */
const awsField = (name: string): RegExp =>
  new RegExp(`(?:${name.replaceAll(' ', '[ _]?')})"?[ \\t]*[=:][ \\t]*["']?([\\w+/=.-]+)`, 'gi');

const AWS_FIELDS = [
  awsField('access key id'),
  awsField('secret (?:access )?key'),
  awsField('session token'),
  awsField('bearer token bedrock|api key'),
];
/** An access key's id or its secret, without the other. */
const HALF_A_KEY = /^((AKIA|ASIA)\w{16}|[\w+/]{40})$/;

/** A Bedrock API key, or else an access key's id, its secret and any session token. */
function readAwsKey(file: string): string {
  if (/^[\w+/-]+=*$/.test(file) && !HALF_A_KEY.test(file) && !file.startsWith('sk-')) return file;

  const lines = file.split('\n').filter((line) => !/^\s*([#;]|$)/.test(line));
  const text = (/^[\w" ]+[,;\t][\w" ,;\t]+$/.test(lines[0] ?? '') ? assignmentsIn(lines) : lines).join('\n');
  const [id, secret, sessionToken, apiKey] = AWS_FIELDS.map((field) => {
    const values = new Set(Array.from(text.matchAll(field), ([, value]) => value));
    if (values.size > 1) throw invalid('value', 'holds several keys. Give only the one for Bedrock');
    return [...values][0];
  });
  if (id && apiKey) throw invalid('value', 'holds an access key and an API key. Give only one of them');
  if (apiKey) return apiKey;
  if (!id || !secret) {
    throw invalid(
      'value',
      "must be a Bedrock API key, or hold both an access key's id and its secret, as the CSV file from AWS does. A role, a sign-on or a program that gives keys is never used",
    );
  }
  if (!/^\w{16,128}$/.test(id)) throw invalid('value', "has an access key's id that is not whole");
  if (id.startsWith('ASIA') && !sessionToken) {
    throw invalid('value', 'holds a temporary access key without its session token');
  }
  return [id, secret, sessionToken].filter(Boolean).join('\n');
}

/** The cells of a CSV file, each as `column=value`. A spreadsheet may have saved it with semicolons or tabs. */
function assignmentsIn([header = '', ...rows]: string[]): string[] {
  const separator = /[;\t]/.exec(header)?.[0] ?? ',';
  const cell = new RegExp(`("[^"]*"|[^"${separator}])*${separator}`, 'gy');
  const cellsOf = (row: string): string[] =>
    ((row + separator).match(cell) ?? []).map((text) => text.slice(0, -1));
  const columns = cellsOf(header);
  return rows.flatMap((row) => cellsOf(row).map((value, at) => `${columns[at] ?? ''}=${value}`));
}

const GOOGLE_TOKEN_URLS = [
  'https://oauth2.googleapis.com/token',
  'https://accounts.google.com/o/oauth2/token',
];
const PRIVATE_KEY = /^-----BEGIN ((?:RSA )?PRIVATE KEY)-----\n(?:[\w+/=]+\n)+-----END \1-----$/;

/** Google's other types of credential name a file, a program or a URL, which the gateway would have to read. */
function readServiceAccount(text: string, cloud: Extract<CloudInput, { provider: 'vertex' }>): Credential {
  const file = parseJson(text);
  if (!isRecord(file) || file.type !== 'service_account') {
    throw invalid(
      'value',
      "must be a service account's JSON key. No other type of Google credential is used",
    );
  }
  const field = (name: string): string => (typeof file[name] === 'string' ? file[name].trim() : '');
  const [serviceAccount, keyId] = [field('client_email'), field('private_key_id')];
  const privateKey = field('private_key').replaceAll('\r', '');
  if (!/^[\w.+-]{1,100}@[\w.-]{1,200}$/.test(serviceAccount) || !/^\w+$/.test(keyId)) {
    throw invalid('value', 'lacks its client_email or its private_key_id. Give the whole key file');
  }
  if (!PRIVATE_KEY.test(privateKey)) {
    throw invalid('value', 'has no whole private_key. Give the whole key file');
  }
  if (!cloud.tokenUrl && !['', ...GOOGLE_TOKEN_URLS].includes(field('token_uri'))) {
    throw invalid(
      'cloud.tokenUrl',
      "is required, since the key's token_uri is not Google's and is never used",
    );
  }
  const { project = field('project_id'), tokenUrl } = cloud;
  const account = accountFrom({ ...cloud, project, tokenUrl: tokenUrl ?? undefined, serviceAccount });
  return { cloud: account, value: `${keyId}\n${privateKey}` };
}
