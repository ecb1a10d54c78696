const assert = require('node:assert');
const { test } = require('node:test');
const { total } = require('./cart');

test('adds up the prices', () => assert.equal(total([20, 5]), 25));
