# What `runtree demo` hands over, on the repository in shop/. A script plays each agent, so it needs no model key.
# A script that is sent back runs again on top of the other items, and $RUNTREE_FEEDBACK says why.
title: A night in the shop
agent: command
land: merge
verify: { test: node --test }
items:
  - key: coupons
    title: Take a coupon off an amount
    prompt: |
      echo '- take a coupon off' >> README.md
      echo 'exports.afterCoupon = (amount, coupon) => Math.max(amount - coupon, 0);' > coupon.js
      cat > coupon.test.js <<'END'
      const assert = require('node:assert');
      const { test } = require('node:test');
      const { afterCoupon } = require('./coupon');

      test('a coupon stops at zero', () => assert.equal(afterCoupon(5, 10), 0));
      END

  # It starts once the coupons are there.
  - key: receipt
    title: Show the coupon on the receipt
    needs: [coupons]
    prompt: |
      cat > receipt.js <<'END'
      const { afterCoupon } = require('./coupon');

      exports.receipt = (amount, coupon) => `Coupon: ${coupon}. To pay: ${afterCoupon(amount, coupon)}.`;
      END
      cat > receipt.test.js <<'END'
      const assert = require('node:assert');
      const { test } = require('node:test');
      const { receipt } = require('./receipt');

      test('shows the coupon', () => assert.equal(receipt(25, 10), 'Coupon: 10. To pay: 15.'));
      END

  - key: rename
    title: Rename total to subtotal
    prompt: sed -i 's/\btotal\b/subtotal/g' *.js

  # It calls total(), so it passes alone and fails after the renaming.
  - key: tax
    title: Add tax to the cart
    prompt: |
      sum=total
      if grep -qs 'total is not a function' "$RUNTREE_FEEDBACK"; then
        sum=$(node -p "Object.keys(require('./cart'))[0]")
        echo "The log says that total() is gone. The cart has $sum() now."
      fi
      cat > tax.js <<END
      const { $sum } = require('./cart');

      exports.withTax = (prices) => $sum(prices) * 1.2;
      END
      cat > tax.test.js <<'END'
      const assert = require('node:assert');
      const { test } = require('node:test');
      const { withTax } = require('./tax');

      test('adds 20% tax', () => assert.equal(withTax([20, 5]), 30));
      END

  # It adds a line to the README where the coupons do.
  - key: shipping
    title: Ship for free from 50
    prompt: |
      echo '- ship for free' >> README.md
      echo 'exports.shipping = (amount) => (amount >= 50 ? 0 : 5);' > shipping.js
      cat > shipping.test.js <<'END'
      const assert = require('node:assert');
      const { test } = require('node:test');
      const { shipping } = require('./shipping');

      test('ships for free from 50', () => assert.deepEqual([49, 50].map(shipping), [5, 0]));
      END

  - key: cards
    title: Take payments by card
    prompt: runtree give-up 'This needs an account with a payment provider, and the repository names none.'
