import { failedInLog } from '../../domain/artifact/failed-in-log';

const LOGS = {
  Jest: [
    `FAIL ./a.test.js
  ● Console
      ✕ rounds: up (2 ms)
\x1b[1m\x1b[31m  \x1b[1m● \x1b[22m\x1b[1mcart › total › rounds: up\x1b[39m\x1b[22m
    expected 3
  ● Test suite failed to run
Summary of all failing tests
  ● cart › total › rounds: up\r`,
    ['cart › total › rounds: up'],
  ],
  Vitest: [
    `   ✓ cart > total > adds 2ms
 FAIL  b.test.js [ b.test.js ]
 FAIL  a.test.js > cart > total > rounds: up
Error: expected 3`,
    ['a.test.js > cart > total > rounds: up'],
  ],
  Mocha: [
    `  1) pays
  cart
    total
      2) rounds: up
  2 failing

  1) pays:
     TypeError: no card:

  2) cart
       total
         rounds: up:
     Error: expected 3`,
    ['pays', 'cart › total › rounds: up'],
  ],
  'node --test': ['✔ adds (0.9ms)\n✖ rounds (1.2ms)\n✖ failing tests:\n✖ rounds (1.2ms)', ['rounds']],
  'go test': [
    '--- PASS: TestAdds (0.00s)\n--- FAIL: TestCart (0.00s)\n    --- FAIL: TestCart/rounds (0.00s)\nFAIL',
    ['TestCart', 'TestCart/rounds'],
  ],
  'cargo test': [
    'test cart::adds ... ok\ntest cart::rounds ... FAILED\ntest result: FAILED. 1 passed; 1 failed',
    ['cart::rounds'],
  ],
  TAP: ['ok 1 - adds\nnot ok 2 - rounds\nnot ok 3 - some day # TODO', ['rounds']],
  unittest: ['FAIL: test_rounds (test_cart.Cart)\nERROR: no database', ['test_rounds (test_cart.Cart)']],
};

test.each(Object.entries(LOGS))('the output of %s names the tests that failed', (_, [log, names]) => {
  expect(failedInLog(String(log).split('\n'))).toEqual(names);
});
