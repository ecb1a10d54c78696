import picomatch from 'picomatch';

/** The last glob that matches decides. If none does, a name passes only when every glob is an exclusion. */
function matcher(globs: string[], spellings: (glob: string) => string[]): (name: string) => boolean {
  const rules = globs.map((glob) => ({
    includes: !glob.startsWith('!'),
    matches: picomatch(spellings(glob.replace(/^!/, '')).filter(Boolean), {
      dot: true,
      noextglob: true,
      nonegate: true,
    }),
  }));
  const otherwise = !rules.some(({ includes }) => includes);
  return (name) => rules.findLast(({ matches }) => matches(name))?.includes ?? otherwise;
}

export function branchMatcher(globs: string[]): (branch: string) => boolean {
  return matcher(globs, (glob) => [glob.replace(/^refs\/heads\//, '')]);
}

/** A folder stands for all that is in it. */
export function pathMatcher(globs: string[]): (path: string) => boolean {
  return matcher(globs, (written) => {
    const glob = written.replace(/^\.?\/|\/$/g, '');
    return [glob, glob ? `${glob}/**` : '**'];
  });
}

export function isAmong(labels: string[], label: string): boolean {
  return labels.some((wanted) => wanted.toLowerCase() === label.toLowerCase());
}

/** If a line begins with the command, returns the comment without the command. Quotes and code do not count. */
export function instructionIn(comment: string, command: string): string | undefined {
  const lines = comment.split(/\r?\n/);
  const begins = new RegExp(`^ {0,3}${command}(?:[:,]?\\s+|[:,]?$)`, 'i');
  let fence = '';
  for (const [index, line] of lines.entries()) {
    const mark = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    if (mark && mark.startsWith(fence)) fence = fence ? '' : mark;
    else if (!fence && begins.test(line)) {
      return lines.with(index, line.replace(begins, '')).join('\n').trim();
    }
  }
  return undefined;
}
