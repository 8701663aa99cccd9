import assert from 'node:assert/strict';
import { AskBoard } from '../../src/agents/ask-board';
import { askFields, decisionFor, isAskRequest } from '../../src/claude/permission';
import { withDetail } from '../../src/claude/with-detail';
import { dealFields } from '../../src/cli/agents/fields';
import { askText } from '../../src/conversation/ask-text';
import { formLink } from '../../src/conversation/forms';
import { askPost } from '../../src/discord/attention/ask-post';
import { checkComponents } from '../support/discord/rules';
import { formRequest, ORDER } from '../support/forms';

const askOf = (request) => ({ id: 'id', agent: 'a', sessionId: null, runId: null, ...askFields(request) });
const visit = (url) => formRequest(undefined, { mode: 'url', url });

/** What the server gets for this answer. A refused one has to leave the ask open. */
function answered(request, answer) {
  const board = new AskBoard();
  let result;
  board.open(askOf(request), (settlement) => (result = decisionFor(request, settlement)));
  try {
    board.answer(board.list()[0].id, { decision: 'allow', ...answer }, 'cli');
  } catch (error) {
    assert.equal(board.list().length, 1);
    throw error;
  }
  return result;
}

describe("an MCP server's form", () => {
  const text = (more) => ({ type: 'string', ...more });
  const list = (more) => ({ type: 'array', items: { enum: ['a', 'b', 'c, d'] }, ...more });
  const REQUIRED = true;
  // A field, what is given for it, and the value that is sent or the words of the refusal.
  const CASES = [
    [text(), [' two words '], ' two words '],
    [text(), [], undefined],
    [text(), [' '], /"x" is required, and takes text\./, REQUIRED],
    [text(), ['one', 'two'], /takes text/],
    [text({ default: 'usual' }), [], 'usual'],
    [text({ default: 'usual' }), [''], undefined],
    [text({ minLength: 2, maxLength: 3 }), ['🙂🙂🙂'], '🙂🙂🙂'],
    [text({ minLength: 2, maxLength: 3, title: 'Code' }), ['a'], /"Code" takes text of 2 to 3 characters/],
    [text({ format: 'email' }), [' ada@example.com'], 'ada@example.com'],
    [text({ format: 'email' }), ['ada'], /takes an email address/],
    [text({ format: 'uri' }), ['urn:isbn:1'], 'urn:isbn:1'],
    [text({ format: 'uri' }), ['example.com'], /such as https:/],
    [text({ format: 'date' }), ['2028-02-29'], '2028-02-29'],
    [text({ format: 'date' }), ['2027-02-29'], /a date such as/],
    [text({ format: 'date-time' }), ['2027-01-01T10:00:00+01:00'], '2027-01-01T10:00:00+01:00'],
    [text({ format: 'date-time' }), ['2027-01-01 10:00'], /a time such as/],
    [{ type: 'number', minimum: 0 }, ['0'], 0],
    [{ type: 'number' }, ['-1.5e2'], -150],
    [{ type: 'number', minimum: 0 }, ['-0.1'], /a number of at least 0/],
    [{ type: 'number' }, ['0x10'], /takes a number/],
    [{ type: 'number' }, ['1e999'], /takes a number/],
    [{ type: 'integer', maximum: 3 }, ['2.5'], /a whole number of at most 3/],
    [{ type: 'integer' }, ['9007199254740993'], /a whole number/],
    [{ type: 'integer', minimum: 1, default: 0 }, [], /at least 1/],
    [{ type: 'boolean' }, ['YES'], true],
    [{ type: 'boolean', default: false }, [], false, REQUIRED],
    [{ type: 'boolean' }, ['maybe'], /takes yes or no\./],
    [text({ enum: ['a', 'A'] }), ['A'], 'A'],
    [text({ enum: ['r', 'g'], enumNames: ['Red', 'Green'] }), ['green'], 'g'],
    [text({ oneOf: [{ const: 'r', title: 'Red' }] }), ['Blue'], /one of its options \(Red\)/],
    [list(), ['b, A', 'c, d', 'b'], ['b', 'a', 'c, d']],
    [list({ items: { anyOf: [{ const: 'r', title: 'Red' }] } }), ['Red'], ['r']],
    [list({ default: ['a'] }), [], ['a']],
    [list({ maxItems: 1 }), ['a', 'b'], /at most 1 option \(a, b/],
    [list(), [''], [], REQUIRED],
    [list(), [], /is required/, REQUIRED],
    [list({ minItems: 1 }), [''], /is required, and takes at least 1 option/, REQUIRED],
  ];
  for (const [field, given, expected, isRequired] of CASES) {
    it(`${expected instanceof RegExp ? 'refuses' : 'takes'} ${JSON.stringify(given)} for ${JSON.stringify(field)}`, () => {
      const request = formRequest({ properties: { x: field }, required: isRequired ? ['x'] : [] });
      const send = () => answered(request, { choices: [given] });
      if (expected instanceof RegExp) return assert.throws(send, { code: 'bad-value', message: expected });
      assert.deepEqual(send(), { action: 'accept', content: expected === undefined ? {} : { x: expected } });
    });
  }

  it('names every field that is wrong, and is declined whatever its fields hold', () => {
    assert.throws(() => answered(formRequest(ORDER), {}), /"Your email" is required.*"Size" is required/);
    assert.deepEqual(answered(formRequest(ORDER), { decision: 'deny' }), { action: 'decline' });
    assert.throws(() => answered(formRequest(ORDER), { decision: 'deny', message: 'Why?' }), { code: 'no-message' });
  });

  it('may have no fields, or an address', () => {
    assert.deepEqual(answered(formRequest({ properties: {} }), {}), { action: 'accept', content: {} });
    assert.deepEqual(answered(visit('https://example.com'), {}), { action: 'accept' });
    const link = (url) => formLink(askOf(visit(url)).detail);
    assert.deepEqual(['https://example.com/?a=b', 'command:workbench.quit', 'https://exa\u202emple.com'].map(link), [
      'https://example.com/?a=b',
      undefined,
      undefined,
    ]);
  });

  it('is no ask if it cannot be shown whole', () => {
    assert.ok(isAskRequest(formRequest(ORDER)));
    assert.ok(!isAskRequest(formRequest({ properties: { x: { type: 'object' } } })));
    assert.ok(!isAskRequest(formRequest(ORDER, { mode: 'hologram' })));
  });

  it('is the same from a runner of another version', () => {
    const ask = askOf(formRequest(ORDER));
    assert.deepEqual(withDetail({ ...ask, detail: undefined }), ask);
    assert.equal(withDetail({ ...ask, input: { mode: 'hologram' } }).kind, 'permission');
  });

  it("shows the server's words whole, and lets none pass for another field", () => {
    const x = {
      type: 'string',
      title: 'A\u202e',
      description: 'One\nroot (required): text',
      enum: ['r'],
      default: 'r',
    };
    assert.equal(
      askText(askOf(formRequest({ properties: { x } }, { message: 'Hi\x1b[2J' }))).text,
      'Hi‹U+001B›[2J\n\nx (A‹U+202E›, optional): one of its options\n  One\n  root (required): text\n  - r\n  Default: r',
    );
  });

  it('takes its values from flags by name', () => {
    const { detail } = askOf(formRequest({ properties: { a: text(), 'a=b': text(), c: text() } }));
    assert.deepEqual(dealFields(detail, ['a=b=1', 'a=', 'a=x=y']), [['', 'x=y'], ['1'], []]);
  });

  describe('on Discord', () => {
    const many = (count, field) =>
      formRequest({ properties: Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, field])) });
    function post(request) {
      const { content, rows } = askPost(askOf(request), '');
      checkComponents(rows);
      return { content, labels: rows.flatMap(({ components }) => components.map(({ label = 'select' }) => label)) };
    }

    it('has what does not fit a select typed', () => {
      assert.deepEqual(post(many(10, { type: 'boolean' })).labels, [
        ...['select', 'select', 'select', 'select'],
        ...['Fill in, part 1…', 'Fill in, part 2…', 'Send', 'Deny'],
      ]);
      const countries = text({ enum: Array.from({ length: 26 }, (_, n) => `c${n}`) });
      assert.deepEqual(post(many(1, countries)).labels, ['Fill in…', 'Send', 'Deny']);
    });

    it('says when it cannot hold one', () => {
      assert.equal(post(many(15, text())).labels.length, 5);
      const { content, labels } = post(many(16, text()));
      assert.deepEqual([/Discord cannot hold this form/.test(content), labels], [true, ['Deny']]);
    });

    it('shows an address whole, with a button only for a web page', () => {
      const { content, labels } = post(visit('https://example.com/in?a=b'));
      assert.match(content, /```\n[^`]*https:\/\/example\.com\/in\?a=b\n```/);
      assert.deepEqual(labels, ['Open the page', 'Go on', 'Deny']);
      for (const url of ['file:///etc', 'http://localhost:1/'])
        assert.deepEqual(post(visit(url)).labels, ['Go on', 'Deny']);
    });
  });
});
