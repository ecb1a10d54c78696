import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

function isWebUrl(url: unknown): url is string {
  return typeof url === 'string' && /^https?:\/\//i.test(url);
}

export function ExternalLink({ href, children }: { href: unknown; children: ReactNode }): ReactNode {
  if (!isWebUrl(href)) return children;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer" className="link">
      {children}
    </a>
  );
}

const COMPONENTS: Components = {
  a: ({ href, children }) => <ExternalLink href={href}>{children}</ExternalLink>,
  // Loading an image would let an agent send data out in its address.
  img: ({ alt }) => `[image${alt ? `: ${alt}` : ''}]`,
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

/** For untrusted text: HTML in it is shown, not run. */
export const Markdown = memo(function Markdown({ children }: { children: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {children}
      </ReactMarkdown>
    </div>
  );
});
