import { failsOnRefusals, startsAfreshWhenLost, USUAL_SETUPS, worksAndIsFollowedUp } from './conformance';

describe.each(USUAL_SETUPS)('$agent', (setup) => {
  test('works with every setting, is metered, and is followed up', () => worksAndIsFollowedUp(setup));
  test('fails as auth on a 401, and as a rate limit on a 429', () => failsOnRefusals(setup));
});

test('a follow-up whose conversation is lost starts afresh once, and says so', () =>
  startsAfreshWhenLost(USUAL_SETUPS[0]));
