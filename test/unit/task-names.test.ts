import assert from 'node:assert/strict';
import { agentNameProblem, nameAfter } from '../../src/conversation/agent-name';

describe("the name of a task's agent", () => {
  for (const [prompt, expected] of [
    ['Please fix the login bug in the checkout', 'fix-login-bug'],
    ["Let's add a dark mode!", 'add-dark-mode'],
    ['  \n# Größe prüfen\n\nund mehr', 'grosse-prufen-und'],
    ['Refactor src/shop/cart_total.ts', 'refactor-cart-total'],
    ['Solve https://example.invalid/shop/issues/42', 'solve-42'],
    ['--force-push guard', 'force-push-guard'],
    ['/review', 'review'],
    ['Исправь ошибку входа', 'isprav-oshibku-vkhoda'],
    ['ログインの OAuth を直して', 'oauth'],
    ['修复登录错误', 'task'],
    ['🚀✨', 'task'],
    ['do it', 'task'],
    ['#1234', 'task-1234'],
    ['CON', 'task-con'],
    ['Internationalise configuration documentation', 'internationalise'],
    ['x'.repeat(2_000_000), 'x'.repeat(26)],
  ]) {
    it(`is ${expected} for ${JSON.stringify(prompt.slice(0, 40))}`, () => {
      assert.equal(
        nameAfter(prompt, () => true),
        expected,
      );
      const second = nameAfter(prompt, (name) => name !== expected);
      assert.deepEqual([second, agentNameProblem(second)], [`${expected}-2`, undefined]);
    });
  }
});
