import { yaml } from '@codemirror/lang-yaml';
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint';
import { EditorView } from '@codemirror/view';
import CodeMirror from '@uiw/react-codemirror';
import clsx from 'clsx';
import { CircleCheck, TriangleAlert } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useState } from 'react';
import { NONCE } from '../csp';
import { EDITOR_THEME } from './editor-theme';
import type { Finding } from './use-check';

const EXTENSIONS = [yaml(), lintGutter(), EditorView.cspNonce.of(NONCE)];
const SETUP = {
  foldGutter: false,
  drawSelection: false,
  allowMultipleSelections: false,
  highlightActiveLine: false,
  highlightActiveLineGutter: false,
  autocompletion: false,
};

interface Props {
  label?: string;
  value: string;
  onChange: (value: string) => void;
  findings?: Finding[];
}

export function YamlEditor({ label = 'Workflow source', value, onChange, findings }: Props): ReactNode {
  const extensions = useMemo(
    () => [...EXTENSIONS, EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' })],
    [label],
  );
  const [view, setView] = useState<EditorView>();
  useEffect(() => {
    view?.dispatch(setDiagnostics(view.state, findings?.map((finding) => diagnosticOf(finding, view)) ?? []));
  }, [view, findings]);

  const goTo = (finding: Finding): void => {
    view?.dispatch({ selection: { anchor: diagnosticOf(finding, view).from }, scrollIntoView: true });
    view?.focus();
  };
  return (
    <div className="flex min-h-0 min-w-0 flex-col">
      <CodeMirror
        value={value}
        onChange={onChange}
        onCreateEditor={setView}
        theme={EDITOR_THEME}
        extensions={extensions}
        basicSetup={SETUP}
        // Tab moves on, so that a keyboard is never trapped.
        indentWithTab={false}
        className="min-h-0 flex-1 pl-2"
      />
      <div
        role="status"
        aria-label="Problems"
        className="max-h-40 min-h-9 shrink-0 overflow-y-auto border-t bg-sunken py-1 text-xs leading-5"
      >
        {findings?.length === 0 && (
          <p className="flex items-center gap-2 px-4 py-1 text-muted">
            <CircleCheck size={14} className="text-succeeded" /> No problems
          </p>
        )}
        {findings?.map((finding, index) => (
          <button
            key={index}
            type="button"
            onClick={() => goTo(finding)}
            className="flex w-full gap-2 px-4 py-1 text-left hover:bg-hover"
          >
            <TriangleAlert
              size={14}
              className={clsx(
                'mt-0.75 shrink-0',
                finding.severity === 'error' ? 'text-failed' : 'text-waiting',
              )}
            />
            <span className="whitespace-nowrap text-muted">Line {finding.line ?? 1}</span>
            <span className="wrap-anywhere">
              {finding.field} {finding.message}
            </span>
          </button>
        ))}
      </div>
    </div>
  );
}

/** The text may have become shorter since it was checked. */
function diagnosticOf(
  { line = 1, column = 1, field, message, severity }: Finding,
  { state }: EditorView,
): Diagnostic {
  const { from: start, to: end } = state.doc.line(Math.min(line, state.doc.lines));
  const from = Math.min(start + column - 1, end);
  return {
    from,
    // An expression is marked whole, and anything else by its first word.
    to: from + (/^\$\{\{.*?(\}\}|$)|^[^\s,:}]*/.exec(state.sliceDoc(from, end))?.[0].length ?? 0),
    severity,
    message: `${field} ${message}`,
  };
}
