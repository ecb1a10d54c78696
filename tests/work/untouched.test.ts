import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let api;
beforeAll(async () => {
  api = await (await sharedStack()).newWorkspace();
});

/** The files were committed before the attributes, so git takes each for changed as soon as it has checked it out. */
async function changedBy(script) {
  const repo = makeRepo({
    'a.txt': 'a\n',
    'dos.bat': 'one\r\ntwo\r\n',
    'edited.bat': 'one\n',
    'later.md': 'one\r\n',
    'id.c': '$Id: old $\n',
    'lock.json': '{}\n',
    'stale.txt': 'old\n',
  });
  repo.write({ '.gitattributes': '*.bat text eol=crlf\n*.c ident\n' }).git('add', '.gitattributes');
  repo.git('commit', '--message=Attributes');
  const project = await api.project(repo.path, { setup: 'echo installed >> lock.json; rm stale.txt' });
  const run = await api.start(script, { project });
  expect((await run.finished()).status).toBe('succeeded');
  const patch = (await run.diff()).toString();
  return { patch, notices: await run.texts('notice'), files: patch.match(/(?<=^diff --git a\/)\S+/gm) };
}

test('untouched files stay out of the diff, whatever attributes, filters or the setup make of them', async () => {
  const { patch, files } = await changedBy(String.raw`
    printf '*.md text\na.txt filter=upper\n' >> .gitattributes; git config filter.upper.clean 'tr a-z A-Z'
    printf 'two\r\n' >> edited.bat; git rm -q --cached stale.txt; git add --renormalize .; git commit -qm Everything
    echo 'later.md working-tree-encoding=UTF-16' >> .gitattributes; touch *`);

  expect(files).toEqual(['.gitattributes', 'edited.bat']);
  expect(patch).toContain('\n one\n+two\n');
});

test('a mode that is changed in the index alone is kept, and a file that is only staged is named', async () => {
  const { patch, files, notices } = await changedBy(
    'git update-index --chmod=+x a.txt; git add lock.json; git commit -qm Mode',
  );

  expect(files).toEqual(['a.txt']);
  expect(patch).toContain('new mode 100755');
  expect(notices).toContainEqual(expect.stringMatching(/^These were staged, .*: lock.json$/));
});

test('untouched files stay out of work that is taken from a stash', async () => {
  expect((await changedBy('touch *; echo b > a.txt; git stash -q')).files).toEqual(['a.txt']);
});

test('an edit is kept though git was told to overlook it, and a sparse checkout deletes nothing', async () => {
  const { files } = await changedBy(
    'git update-index --skip-worktree later.md; rm later.md; git update-index --assume-unchanged a.txt; echo b > a.txt',
  );

  expect(files).toEqual(['a.txt']);
});
