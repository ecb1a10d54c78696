// Slack's form of a message, and the incoming webhook that only sends them.
import type { KnownBlock } from '@slack/web-api';
import { buttonRows, cut, footerOf, type Message, quoteOf, summaryOf } from '../../domain/channel/message';
import type { Endpoint } from './network';
import { postJson } from './webhook';

const MAX_SECTION_LENGTH = 3000;
const BUTTONS_PER_BLOCK = 25;
const MAX_BUTTON_BLOCKS = 4;

interface SlackMessage {
  text: string;
  mrkdwn: false;
  unfurl_links: false;
  blocks: KnownBlock[];
}

export function sendSlack(endpoint: Endpoint<'slack'>, message: Message): Promise<void> {
  return postJson(endpoint, JSON.stringify(slackMessage(message)));
}

/** Slack parses nothing in the text elements of rich text: no markup, mention or link. */
export function slackMessage(message: Message): SlackMessage {
  const quote = cut(quoteOf(message), MAX_SECTION_LENGTH);
  const footer = footerOf(
    { ...message, note: message.note && escape(message.note) },
    (url) => `<${escape(url).replaceAll('|', '%7C')}>`,
  );
  const blocks: KnownBlock[] = [{ type: 'section', text: { type: 'mrkdwn', text: `*${message.headline}*` } }];
  if (quote) {
    blocks.push({
      type: 'rich_text',
      elements: [{ type: 'rich_text_preformatted', elements: [{ type: 'text', text: quote }] }],
    });
  }
  if (footer) blocks.push({ type: 'context', elements: [{ type: 'mrkdwn', text: footer, verbatim: true }] });
  // `text` is what a phone shows.
  return { text: escape(summaryOf(message)), mrkdwn: false, unfurl_links: false, blocks };
}

/** With buttons, which only an app can take the presses of. */
export function slackAppMessage(message: Message): SlackMessage {
  const note = message.question ? `${message.note ?? ''}\nReply in this thread to answer.` : message.note;
  const { blocks, ...rest } = slackMessage({ ...message, note });
  const buttons = buttonRows(message, BUTTONS_PER_BLOCK, MAX_BUTTON_BLOCKS).map((row): KnownBlock => ({
    type: 'actions',
    elements: row.map(({ label, data }) => ({
      type: 'button',
      text: { type: 'plain_text', text: label, emoji: false },
      action_id: data,
    })),
  }));
  return { ...rest, blocks: [...blocks, ...buttons] };
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
