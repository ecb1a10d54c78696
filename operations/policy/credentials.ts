// A sandbox that held a project's git credential could push by itself, past the policy. That holds for any project's sandbox.
import type { Scope } from '../../domain/common/shapes';
import { hasPolicy } from '../../domain/policy/policy';
import { RunFault } from '../../domain/run/failure';
import type { Db } from '../../store/database';
import { loadProjects } from '../../store/projects';

export async function keepOutCredentials(db: Db, scope: Scope, wanted: string[]): Promise<void> {
  for (const { name, credential, forge } of (await loadProjects(db, scope)).filter(hasPolicy)) {
    const secret = wanted.find((each) => each === credential?.secret || each === forge?.secret);
    if (!secret) continue;
    throw new RunFault(
      'secret_not_allowed',
      `${secret} can push to ${name}, whose review policy keeps it out of every sandbox`,
      'Give the sandbox a token of its own, which can only read.',
    );
  }
}
