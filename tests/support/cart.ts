/** A project with a bug that its one test does not cover. */
export const CART = {
  'package.json': '{ "name": "shop", "scripts": { "test": "node --test" } }\n',
  'cart.js': `exports.total = (prices, coupon) => {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum - coupon;
};
`,
  'cart.test.js': `const assert = require('node:assert');
const { test } = require('node:test');
const { total } = require('./cart');

test('takes off the coupon', () => assert.equal(total([20, 10], 5), 25));
`,
};

export const FIX = `sed -i 's/sum - coupon/Math.max(sum - coupon, 0)/' cart.js`;
export const TEST = `echo "test('stops at zero', () => assert.equal(total([20], 50), 0));" >> cart.test.js`;
