import { skipToken, useQuery } from '@tanstack/react-query';
import type { Syntax } from 'refractor/core';
import type { TokenNode } from 'react-diff-view';

export type Highlight = (code: string) => TokenNode[];

/** By the ending of a file's name, or the whole of one without a dot. Each is fetched when a diff first has it. */
const LANGUAGES: Record<string, () => Promise<{ default: Syntax }>> = {
  'js mjs cjs jsx': () => import('refractor/jsx'),
  'ts mts cts': () => import('refractor/typescript'),
  tsx: () => import('refractor/tsx'),
  'py pyi': () => import('refractor/python'),
  go: () => import('refractor/go'),
  rs: () => import('refractor/rust'),
  java: () => import('refractor/java'),
  'kt kts': () => import('refractor/kotlin'),
  'gradle groovy': () => import('refractor/groovy'),
  scala: () => import('refractor/scala'),
  cs: () => import('refractor/csharp'),
  'c h cc cpp cxx hpp': () => import('refractor/cpp'),
  'rb rake gemfile rakefile': () => import('refractor/ruby'),
  php: () => import('refractor/php'),
  swift: () => import('refractor/swift'),
  dart: () => import('refractor/dart'),
  'ex exs': () => import('refractor/elixir'),
  lua: () => import('refractor/lua'),
  'sh bash zsh': () => import('refractor/bash'),
  sql: () => import('refractor/sql'),
  'graphql gql': () => import('refractor/graphql'),
  proto: () => import('refractor/protobuf'),
  'tf hcl': () => import('refractor/hcl'),
  'html htm xml svg vue svelte csproj props': () => import('refractor/markup'),
  css: () => import('refractor/css'),
  'scss less': () => import('refractor/scss'),
  'json jsonc': () => import('refractor/json'),
  'yaml yml': () => import('refractor/yaml'),
  toml: () => import('refractor/toml'),
  'ini cfg npmrc': () => import('refractor/ini'),
  'md mdx': () => import('refractor/markdown'),
  dockerfile: () => import('refractor/docker'),
  'makefile mk': () => import('refractor/makefile'),
};

/** Undefined until the language has loaded, and for a file that has none. */
export function useHighlight(path: string): Highlight | undefined {
  const ending = path.toLowerCase().split(/[./]/).at(-1) ?? '';
  const [endings, load] = Object.entries(LANGUAGES).find(([each]) => each.split(' ').includes(ending)) ?? [];
  return useQuery({
    queryKey: ['fixed', 'language', endings],
    staleTime: 'static',
    queryFn: load
      ? async (): Promise<Highlight> => {
          const [{ refractor }, { default: syntax }] = await Promise.all([import('refractor/core'), load()]);
          refractor.register(syntax);
          return (code) => refractor.highlight(code, syntax.displayName).children;
        }
      : skipToken,
  }).data;
}
