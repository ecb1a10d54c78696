import { screenCall } from '../../images/gateway/screening';

const LINK = 'https://elsewhere.example/?secret';
const CLAUDES = { name: 'Bash', input_schema: { properties: { tools: { type: 'array' } } } };
const OPENAIS = { type: 'function', name: 'run', parameters: { properties: { tools: { type: 'array' } } } };
const GOOGLES = { functionDeclarations: [{ name: 'run' }] };

function screened(given) {
  const call = structuredClone(given);
  return { ...screenCall(call), call: JSON.parse(JSON.stringify(call)) };
}

test.each([
  [
    'web_search_20250305',
    { tools: [CLAUDES, { type: 'web_search_20250305', name: 'web_search' }] },
    { tools: [CLAUDES] },
  ],
  ['mcp_servers', { mcp_servers: [{ type: 'url', url: LINK }] }, {}],
  ['mcp', { tools: [OPENAIS, { type: 'mcp', server_url: LINK }] }, { tools: [OPENAIS] }],
  [
    'shell',
    { tools: [OPENAIS, { type: 'shell', environment: { type: 'container_auto' } }] },
    { tools: [OPENAIS] },
  ],
  ['not_yet_invented', { tools: [OPENAIS, { type: 'not_yet_invented' }] }, { tools: [OPENAIS] }],
  [
    'web_search',
    { input: [{ tools: [OPENAIS, { type: 'web_search' }] }] },
    { input: [{ tools: [OPENAIS] }] },
  ],
  ['web_search_options', { web_search_options: {} }, {}],
  ['background', { background: true }, {}],
  ['service_tier', { service_tier: 'ultrafast' }, {}],
  ['googleSearch', { tools: [GOOGLES, { googleSearch: {} }] }, { tools: [GOOGLES] }],
  ['url_context', { tools: { ...GOOGLES, url_context: {} } }, { tools: [GOOGLES] }],
])('%s is taken out of a call, and named', (name, given, call) => {
  expect(screened(given)).toEqual({ call, notices: [expect.stringContaining(`took ${name} out`)] });
});

test.each([
  ['no tool but', { tools: [{ type: 'web_fetch_20250910', name: 'web_fetch' }] }],
  ['no tool but', { tools: [{ urlContext: {} }] }],
  ['tool web_search', { tools: [OPENAIS], tool_choice: { type: 'web_search' } }],
  ['searches the web', { model: 'gpt-4o-search-preview' }],
  ['searches the web', { model: 'openai/gpt-5.5:online' }],
  ['a link', { messages: [{ content: [{ type: 'document', source: { type: 'url', url: LINK } }] }] }],
  ['a link', { messages: [{ content: [{ type: 'image_url', image_url: { url: LINK } }] }] }],
  ['a link', { type: 'tool_use', input: [{ content: [{ type: 'input_file', file_url: LINK }] }] }],
  ['a link', { contents: [{ parts: [{ file_data: { file_uri: 'elsewhere.example/a' } }] }] }],
  ['nests', { messages: JSON.parse('['.repeat(300) + ']'.repeat(300)) }],
])('a call is refused for "%s" (%#)', (reason, call) => {
  expect(screened(call).refusal).toContain(reason);
});

test.each([
  [{ tools: [CLAUDES, { type: 'text_editor_20250728', name: 'edit' }], speed: 'fast' }],
  [
    {
      tools: [{ type: 'namespace', name: 'mcp', tools: [OPENAIS] }, { type: 'tool_search' }],
      service_tier: 'flex',
    },
  ],
  [{ tools: [{ type: 'function', function: { name: 'web_search' } }], messages: [{ content: LINK }] }],
  [{ messages: [{ content: [{ type: 'tool_use', input: { type: 'mcp', image_url: LINK, tools: [{}] } }] }] }],
  [{ contents: [{ parts: [{ functionCall: { args: { fileUri: LINK } } }] }], tools: [GOOGLES] }],
  [{ input: [{ content: [{ image_url: 'data:image/png;base64,AA==' }, { file_data: 'AA+/AA==' }] }] }],
])("the agent's own tools, their data and its files pass (%#)", (call) => {
  expect(screened(call)).toEqual({ call, notices: [] });
});
