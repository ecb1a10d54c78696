// Agents name a model as its maker does, so that a task runs on any cloud. Each cloud has ids of its own.
import type { CloudAccount } from './cloud';

/** Claude's ids in the clouds had dates until version 4.6. */
const DATES: Record<string, string> = {
  'claude-haiku-4-5': '20251001',
  'claude-opus-4': '20250514',
  'claude-opus-4-1': '20250805',
  'claude-opus-4-5': '20251101',
  'claude-sonnet-4': '20250514',
  'claude-sonnet-4-5': '20250929',
};

/** A foundation model, or an inference profile that spreads it over a geography. `[1m]` is for Claude Code alone. */
const BEDROCK_ID = /^(?:([a-z-]+)\.)?(anthropic\.claude-[\w:-]+)(?:\[1m\])?$/;
const CLAUDE = /^claude-[\w@-]+$/;

/** The narrowest geography whose inference profiles serve a region. */
const GEOGRAPHIES: [RegExp, string][] = [
  [/^us-gov-/, 'us-gov'],
  [/^(us|ca)-/, 'us'],
  [/^eu-/, 'eu'],
  [/^ap-northeast-[13]$/, 'jp'],
  [/^ap-southeast-[246]$/, 'au'],
  [/^ap-/, 'apac'],
];

/**
 * The id under which the account is asked for a model. Undefined for one that it may not be asked for:
 * an ARN can belong to another account, and other makers' models report their tokens in other ways.
 */
export function cloudModelId(account: CloudAccount, asked: string, runsModel = ''): string | undefined {
  if (account.provider === 'azure') return listedId(account, asked) ?? asked;
  const listed = listedIdOfClaude(account, asked);
  if (listed && !CLAUDE.test(listed)) return listed;
  const name = listed ?? asked;
  if (account.provider === 'vertex') return CLAUDE.test(name) ? vertexId(name) : undefined;

  const model = CLAUDE.test(name) ? bedrockId(name) : BEDROCK_ID.exec(name)?.[2];
  if (!model) return undefined;
  // A person chooses where the code goes, with the run's model. The agent does not.
  const chosen = BEDROCK_ID.exec(listedIdOfClaude(account, runsModel) ?? '') ?? BEDROCK_ID.exec(runsModel);
  const geography = chosen ? chosen[1] : GEOGRAPHIES.find(([regions]) => regions.test(account.region))?.[1];
  return geography ? `${geography}.${model}` : model;
}

export function whyNoModel(secret: string): string {
  return `The secret ${secret} is used only for Claude's models, by their names or ids, and for those that it lists.`;
}

/** The model behind a deployment or an ARN. A CLI needs it to know what the model can do, and the meter for its price. */
export function modelBehind({ provider, models = {} }: CloudAccount, id: string): string {
  if (provider !== 'azure' && (CLAUDE.test(id) || BEDROCK_ID.test(id))) return id;
  return Object.keys(models).find((name) => models[name] === id) ?? id;
}

/** Without a cloud's prefix, date and version. */
export function makersName(id: string): string {
  return id.replace(/^(?:(?:[a-z-]+\.)?anthropic\.)?(claude-.+?)(?:[-@]\d{8})?(?:-v\d(?::\d)?)?$/, '$1');
}

/** A model can be listed as another one, by its maker's name, and that one can have a listed id. */
function listedIdOfClaude(account: CloudAccount, asked: string): string | undefined {
  const listed = listedId(account, asked);
  return listed && CLAUDE.test(listed) ? listedId(account, listed) : listed;
}

function listedId({ models = {} }: CloudAccount, asked: string): string | undefined {
  const entries = Object.entries(models);
  const [, id] =
    entries.find(([name]) => name === asked) ??
    entries.find(([, id]) => id === asked) ??
    entries.find(([name]) => makersName(name) === makersName(asked)) ??
    [];
  return id;
}

function dateOf(model: string): string | undefined {
  return /[-@](\d{8})$/.exec(model)?.[1] ?? DATES[model.replace(/-0$/, '')];
}

function vertexId(model: string): string {
  const date = dateOf(model);
  return date && !model.includes('@') ? `${makersName(model).replace(/-0$/, '')}@${date}` : model;
}

function bedrockId(model: string): string {
  const date = dateOf(model);
  if (date) return `anthropic.${makersName(model).replace(/-0$/, '')}-${date}-v1:0`;
  return `anthropic.${model}${model === 'claude-opus-4-6' ? '-v1' : ''}`;
}
