// What a landing relies on in every forge.
import { fenced } from '../../../domain/common/text';
import { code } from '../../../domain/publishing/description';
import { until } from '../until';
import { cloneOf } from './clone';

/** `present` gives the world, the repository and Runtree's client of the test that is running. */
export function mergeContract(kind, present) {
  async function propose(body = '') {
    const { repo, forge } = present();
    await repo.commit({ 'b.txt': 'b\n' }, { branch: 'round', from: 'main' });
    const commit = await repo.commit({ 'c.txt': 'c\n' }, { branch: 'round' });
    const { number } = await forge.openPullRequest({
      branch: 'round',
      base: 'main',
      title: 'Two',
      body,
      draft: false,
    });
    const merge = (head = commit) => forge.mergePullRequest(number, head);
    // A forge takes a moment to learn that it can be merged.
    const merged = () => until('the merge', async () => (await merge()) === undefined);
    const heldBack = (pattern, head?) =>
      until(`a refusal like ${pattern}`, async () => pattern.test((await merge(head)) ?? ''));
    return { ...present(), commit, number, merged, heldBack, before: await repo.head() };
  }

  test.each([
    [['merge', 'rebase', 'squash'], 2],
    [['merge', 'squash'], 2],
    [['rebase', 'squash'], 2],
    [['squash'], 1],
  ])('where %j are allowed, a merge keeps %i of two commits', async (methods, kept) => {
    const { repo, forge, number, commit, merged, before } = await propose();
    await repo.allowMerges(methods);
    expect((await forge.readPullRequest(number)).mergeCommit).toBeUndefined();

    await merged();

    const mergeCommit = await repo.head();
    expect(await forge.readPullRequest(number)).toMatchObject({ state: 'merged', commit, mergeCommit });
    expect([await repo.read('b.txt'), await repo.read('c.txt')]).toEqual(['b\n', 'c\n']);
    expect((await cloneOf(repo)).git('rev-list', '--count', '--no-merges', `${before}..main`)).toBe(
      String(kept),
    );
  });

  test("a merge waits for the base's checks and reviews, even with an administrator's token, and takes only its head", async () => {
    const { world, repo, forge, number, commit, merged, heldBack, before } = await propose();
    expect(await forge.isProtected('main')).toBe(false);
    await repo.protect({ checks: ['ci'], approvals: 1 });
    expect([await forge.isProtected('main'), await forge.isProtected('round')]).toEqual([true, false]);

    await heldBack(/status checks|pipeline must|rules are not met/);
    await repo.status(commit, 'success');
    await heldBack(/approval|reviews/);
    await repo.as(world.bob).review(number, 'Good', { event: 'APPROVED' });
    await heldBack(/^409/, before);
    expect(await repo.head()).toBe(before);

    await merged();
    expect(await repo.read('c.txt')).toBe('c\n');
  });

  test('a merge closes the issue that its description names, and none that it only quotes', async () => {
    const { repo } = present();
    const [own, other] = [await repo.issue('Its own'), await repo.issue('Another')];
    const quote = `Fixes #${other}`;
    const { merged } = await propose(`${code(quote)} · Closes #${own}\n\n${fenced(quote)}`);

    await merged();

    await until('its issue to close', async () => (await repo.issueState(own)) === 'closed');
    expect(await repo.issueState(other)).toBe('open');
  });

  // Gitea has none.
  if (kind !== 'gitea') {
    test('a merge does not pass a merge queue by', async () => {
      const { repo, heldBack, before } = await propose();
      Object.assign(repo.state.rules, { ruleset: [], hasQueue: true });

      await heldBack(/add it to the merge (queue|train)/);
      expect(await repo.head()).toBe(before);
    });
  }

  test('an issue and a pull request are closed apart', async () => {
    const { repo, forge, number } = await propose();
    const issue = await repo.issue('The sum is wrong');

    await forge.close({ kind: 'issue', number: issue });
    expect(await forge.readIssue(issue)).toMatchObject({ state: 'closed', title: 'The sum is wrong' });
    expect(await forge.readPullRequest(number)).toMatchObject({ state: 'open' });

    await forge.close({ kind: 'pull_request', number });
    expect(await forge.readPullRequest(number)).toMatchObject({ state: 'closed', title: 'Two' });
  });
}
