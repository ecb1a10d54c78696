const assert = require('node:assert');
const { test } = require('node:test');
const { sum } = require('./sum');

test('adds two numbers', () => assert.equal(sum(2, 3), 5));
