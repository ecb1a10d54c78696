import { cut, footerOf, type Message, quoteOf, summaryOf } from '../../domain/channel/message';
import type { Endpoint } from './network';
import { postJson } from './webhook';

const MAX_SECTION_LENGTH = 3000;

export function sendSlack(endpoint: Endpoint<'slack'>, message: Message): Promise<void> {
  return postJson(endpoint, JSON.stringify(slackMessage(message)));
}

/** Slack parses nothing in the text elements of rich text: no markup, mention or link. */
export function slackMessage(message: Message): object {
  const quote = cut(quoteOf(message), MAX_SECTION_LENGTH);
  const footer = footerOf(message, (url) => `<${escape(url).replaceAll('|', '%7C')}>`);
  const literal = { type: 'rich_text_preformatted', elements: [{ type: 'text', text: quote }] };
  return {
    // What a phone shows.
    text: escape(summaryOf(message)),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: 'section', text: { type: 'mrkdwn', text: `*${message.headline}*` } },
      quote && { type: 'rich_text', elements: [literal] },
      footer && { type: 'context', elements: [{ type: 'mrkdwn', text: footer, verbatim: true }] },
    ].filter(Boolean),
  };
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
