// Of the Responses API's tools, aimock knows only plain functions. The others are put in their terms:
// one in a namespace is named `namespace.tool`, and one that takes free text gets it as a JSON string.

const asFunctions = (tools) =>
  tools.flatMap((tool) => (tool.tools ? asFunctions(tool.tools) : { type: 'function', name: tool.name }));

const asFunctionItem = (item) => ({ ...item, type: item.type?.replace('custom_tool_call', 'function_call') });

function restore(_key, item) {
  if (item?.type !== 'function_call') return item;
  const [name, namespace] = item.name.split('.').reverse();
  return item.arguments.startsWith('"')
    ? { ...item, type: 'custom_tool_call', input: JSON.parse(item.arguments), arguments: undefined }
    : { ...item, name, namespace };
}

export const responsesCodec = {
  request(body) {
    const { tools = [], input, ...rest } = JSON.parse(body);
    if (!Array.isArray(input)) return body;
    const offered = [...tools, ...input.flatMap((item) => item.tools ?? [])];
    return JSON.stringify({ ...rest, tools: asFunctions(offered), input: input.map(asFunctionItem) });
  },
  reply: (stream) =>
    stream.replace(/^data: (\{.*)$/gm, (_line, json) => `data: ${JSON.stringify(JSON.parse(json, restore))}`),
};
