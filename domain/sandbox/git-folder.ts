// What `git init` would make. A run needs four repositories, and writing these is far quicker than starting git for each.

/** In the order of writing. One without content is a folder, and a repository that has the last one is whole. */
export function newGitFolder({ bare }: { bare: boolean }): { path: string; content?: string }[] {
  const folders = (...paths: string[]): { path: string }[] => paths.map((path) => ({ path }));
  // Git does without these, but programs that work in a checkout expect them.
  const ofCheckout = [
    ...folders('hooks', 'info', 'refs/heads', 'refs/tags'),
    { path: 'info/exclude', content: '' },
  ];
  return [
    { path: 'refs' },
    { path: 'HEAD', content: 'ref: refs/heads/master\n' },
    {
      path: 'config',
      content: `[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = ${bare}\n`,
    },
    ...(bare ? [] : ofCheckout),
    ...folders('objects/pack', 'objects/info'),
  ];
}
