// Keeps a model call from reaching the web through its provider, and from running up costs that the meter cannot see.
import { isRecord } from '../../domain/common/json';
import { shorten } from '../../domain/common/text';
import { PRICED_TIERS } from './prices';

type Json = Record<string, unknown>;

/** The tools that the agent itself runs. An allow-list, since providers keep adding tools of their own. */
const AGENTS_TOOLS =
  /^(function|custom|namespace|shell|local_shell|apply_patch|tool_search\w*|computer\w*|(bash|text_editor|memory)_\d+)$/;
/** Finds a provider's web tool where it is named outside a list of tools, as in `tool_choice`. */
const WEB_TOOLS = /^((web_search|web_fetch)(_preview)?(_\d+)*|mcp(_toolset)?)$/;
const SEARCHING_MODELS = /search-(preview|api)|:online\b/i;

/** These switch on a search, a remote MCP server or a stored prompt's tools, or go on after the reply. */
const WITHHELD_FIELDS =
  /^(mcpservers|websearchoptions|searchparameters|enablesearch|plugins|prompt|background)$/;
/** Where a call gives a file, which the provider fetches if it is a link. */
const FILE_FIELDS =
  /^((image|file|video|audio)url|fileuri|filedata|source\.url|(image|video|audio)url\.url|inputaudio\.data)$/;
/** What tools take and give is any JSON, and means nothing to the provider. */
const TOOL_DATA =
  /^(functioncall\.args|functionresponse\.response|tooluse\.input|.*\.(parameters|\w*schema))$/;

const MAX_DEPTH = 200;
const MAX_SHOWN = 100;
const WHY =
  'The sandbox reaches the web only through its allowed hosts, and its provider may not do so for it.';

export interface Screening {
  /** For the run's log. */
  notices: string[];
  /** Why the call must not be sent. */
  refusal?: string;
}

/** Removes the provider's own tools and options from the call, and refuses a call that cannot work without them. */
export function screenCall(call: Json): Screening {
  const withheld = new Set<string>();
  const forbidden: string[] = [];

  function walk(value: unknown, parent: string, depth: number): void {
    if (depth > MAX_DEPTH) return void forbidden.push(`nests more than ${MAX_DEPTH} levels`);
    if (Array.isArray(value)) return value.forEach((item) => walk(item, parent, depth + 1));
    if (!isRecord(value)) return;
    const type = typeof value.type === 'string' ? value.type : '';
    if (WEB_TOOLS.test(type)) forbidden.push(`asks for the provider's tool ${type}`);

    for (const [key, part] of Object.entries(value)) {
      const name = plain(key);
      const path = `${parent === 'content' && type === 'tool_use' ? 'tooluse' : parent}.${name}`;
      if (TOOL_DATA.test(path)) continue;
      if (name === 'tools' && part && typeof part === 'object') {
        value[key] = [part].flat().flatMap((tool) => agentsPart(tool, withheld));
      }
      if (isLink(part) && (FILE_FIELDS.test(name) || FILE_FIELDS.test(path))) {
        forbidden.push(`gives a link for the provider to fetch, in ${key}`);
      }
      walk(value[key], name, depth + 1);
    }
  }

  const hadTools = Array.isArray(call.tools) && call.tools.length > 0;
  for (const [key, value] of Object.entries(call)) {
    const name = plain(key);
    if (name === 'model' && SEARCHING_MODELS.test(JSON.stringify(value))) {
      forbidden.push('names a model that searches the web');
    }
    const isUnpriced =
      /^(servicetier|speed)$/.test(name) && !PRICED_TIERS.includes(String(value).toLowerCase());
    if (value && (WITHHELD_FIELDS.test(name) || isUnpriced)) {
      withheld.add(key);
      call[key] = undefined;
    }
  }
  walk(call, '', 0);
  // A call that exists only to search would get an answer that the model made up.
  if (hadTools && withheld.size > 0 && [call.tools].flat().length === 0) {
    forbidden.push(`has no tool but the provider's own (${[...withheld].join(', ')})`);
  }

  const [reason] = forbidden;
  if (reason) {
    const refusal = `Runtree refused a model call that ${shorten(reason, MAX_SHOWN)}. ${WHY}`;
    return { notices: [refusal], refusal };
  }
  const names = shorten([...withheld].join(', '), MAX_SHOWN);
  const notice = `Runtree took ${names} out of a model call. A provider's own tools and options could reach the web, or cost more than is metered.`;
  return { notices: names ? [notice] : [] };
}

/** The tool, or as much of it as the agent itself runs. */
function agentsPart(tool: unknown, withheld: Set<string>): Json[] {
  if (!isRecord(tool)) return [];
  const { type, name, environment } = tool;
  if (typeof type === 'string') {
    const isHosted = isRecord(environment) && environment.type !== 'local';
    if (AGENTS_TOOLS.test(type) && !isHosted) return [tool];
    withheld.add(type);
    return [];
  }
  // Anthropic's tools need no type. Google's have neither type nor name, and one entry can hold several kinds.
  if (typeof name === 'string' && 'input_schema' in tool) return [tool];
  const kept = Object.entries(tool).filter(([kind]) => {
    const isAgents = /^function(declarations)?$/.test(plain(kind));
    if (!isAgents) withheld.add(kind);
    return isAgents;
  });
  return kept.length > 0 ? [Object.fromEntries(kept)] : [];
}

/** Google takes both `fileUri` and `file_uri`, and some servers ignore case. */
function plain(key: string): string {
  return key.replaceAll('_', '').toLowerCase();
}

/** Anything but the file itself, as a data URL or in base64. */
function isLink(value: unknown): boolean {
  return typeof value === 'string' && !value.startsWith('data:') && /[^\w+/=\s-]/.test(value);
}
