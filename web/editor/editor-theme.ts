import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { EditorView } from '@codemirror/view';
import { tags } from '@lezer/highlight';

const colour = (name: string): string => `var(--color-${name})`;

export const EDITOR_THEME = [
  EditorView.theme({
    '&': { height: '100%', fontSize: '12.5px' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--font-mono)', fontVariantLigatures: 'none', lineHeight: '21px' },
    '.cm-content': { padding: '12px 0', caretColor: colour('ink') },
    '.cm-gutters': { background: colour('surface'), color: colour('muted'), border: 'none' },
    '.cm-tooltip, .cm-panels': {
      background: colour('surface'),
      color: colour('ink'),
      border: `1px solid ${colour('edge')}`,
    },
    '.cm-diagnostic': { maxWidth: '32rem' },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.propertyName, color: colour('accent') },
      { tag: tags.string, color: colour('succeeded') },
      { tag: tags.comment, color: colour('muted'), fontStyle: 'italic' },
      { tag: tags.punctuation, color: colour('muted') },
    ]),
  ),
];
