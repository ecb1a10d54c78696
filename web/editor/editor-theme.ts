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
    // The editor's own marks are data: images, which the content security policy refuses.
    '.cm-lintRange': {
      backgroundImage: 'none',
      textDecoration: 'underline wavy var(--mark)',
      textUnderlineOffset: '3px',
    },
    '.cm-lint-marker': {
      content: 'normal',
      width: '8px',
      height: '8px',
      margin: '4px 2px',
      borderRadius: '50%',
      background: 'var(--mark)',
    },
    '.cm-lintRange-error, .cm-lint-marker-error': { '--mark': colour('failed') },
    '.cm-lintRange-warning, .cm-lint-marker-warning': { '--mark': colour('waiting') },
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
