import { MESSAGE_HOOK } from '../../images/layout';

/**
 * opencode has plugins in place of hooks. This one adds waiting messages to the session, where the next step finds them.
 * A call that fails has no `after`, so it looks before each call too. A subagent has a session of its own.
 */
export const MESSAGE_PLUGIN = `export const RuntreeMessages = async ({ client, $ }) => {
  let first;
  const deliver = async ({ sessionID }) => {
    if (sessionID !== first?.sessionID) return;
    const output = await $\`echo '{}' | ${MESSAGE_HOOK}\`.nothrow().text();
    if (!output) return;
    const { agent, model, variant } = first;
    const parts = [{ type: 'text', text: JSON.parse(output).additionalContext }];
    await client.session.prompt({ path: { id: sessionID }, body: { noReply: true, agent, model, variant, parts } });
  };
  return {
    'chat.message': async (message) => void (first ??= message),
    'tool.execute.before': deliver,
    'tool.execute.after': deliver,
  };
};
`;
