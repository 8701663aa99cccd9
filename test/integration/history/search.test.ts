import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { readPage } from '../../../src/history/pages';
import { ago, jsonLines, record } from '../../support/staged-session';
import { useHistory } from './support';

const { prompt, answer } = record;
const call = (id, name, input, more = {}) => ({
  type: 'assistant',
  message: { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
  ...more,
});
const result = (id, is_error = false) => ({
  type: 'user',
  message: { role: 'user', content: [{ tool_use_id: id, type: 'tool_result', content: 'x', is_error }] },
});
const edit = (id, file_path, more = {}) => call(id, 'Edit', { file_path, old_string: 'a', new_string: 'b' }, more);

describe('`search`', () => {
  const { box, ask, write, found, titles: listed } = useHistory();
  const inShop = (file) => path.join(box.home, 'shop', file);
  const titles = async (args, options = {}) =>
    (await box.json(['search', ...args], options)).map(({ title }) => title).sort();

  it('finds the sessions that changed a file: by its path, its name or its folder, and not one that only read it', async () => {
    box.folder('home/shop');
    write([prompt('Edits'), edit('c1', inShop('src/cart.ts')), result('c1')]);
    write([prompt('Writes'), call('c1', 'Write', { file_path: 'src/shopping-cart.ts', content: '' })]);
    write([prompt('Reads cart.ts'), call('c1', 'Read', { file_path: inShop('src/cart.ts') }), result('c1')]);
    write([prompt('Elsewhere'), edit('c1', `/backup${inShop('src/cart.ts')}`)], { cwd: 'other' });
    const cases = [
      [inShop('src/cart.ts'), ['Edits']],
      ['~/shop/src/cart.ts', ['Edits']],
      ['./src/cart.ts', ['Edits']],
      ['./src/', ['Edits', 'Writes']],
      ['cart.ts', ['Edits', 'Elsewhere']],
      ['src\\cart.ts', ['Edits', 'Elsewhere']],
      ['cart', []],
    ];
    for (const [typed, expected] of cases)
      assert.deepEqual(await titles(['--file', typed], { cwd: inShop('') }), expected, typed);
  });

  it('leads to the last edit that was made, also if its refusal comes only later', async () => {
    const { file, append } = write([
      prompt('Go'),
      edit('c1', inShop('a.ts')),
      result('c1'),
      edit('c2', inShop('a.ts')),
    ]);
    async function shownCall() {
      const [{ snippet, match, offset }] = await box.json(['search', '--file', 'a.ts']);
      assert.equal(snippet, 'Changed a.ts');
      return (await readPage(file, { find: { text: match, offset } })).match.id;
    }
    assert.equal(await shownCall(), 'c2');
    append(result('c2', true), edit('c3', inShop('denied.ts')), result('c3', true));
    assert.equal(await shownCall(), 'c1');
    assert.deepEqual(await titles(['--file', 'denied.ts']), []);
  });

  it("counts a subagent's edit for its session, and one in a worktree for the repository's file", async () => {
    const repo = box.repo('shop');
    const worktree = path.join(box.root, 'tax');
    box.git(repo, 'worktree', 'add', worktree);
    const { file, sessionId } = write([prompt('Delegates')], { cwd: worktree });
    const own = edit('c1', path.join(worktree, 'tax.js'), { isSidechain: true, sessionId, cwd: worktree });
    const subagent = box.write(file.replace('.jsonl', '/subagents/agent-a1.jsonl'), jsonLines([own]));
    const link = path.join(box.root, 'link');
    fs.symlinkSync(repo, link);
    for (const folder of [repo, worktree, link]) {
      const [{ transcript, foundIn, match, offset }] = await box.json([
        'search',
        '--file',
        path.join(folder, 'tax.js'),
      ]);
      assert.deepEqual([transcript, foundIn], [file, subagent]);
      assert.equal((await readPage(foundIn, { find: { text: match, offset } })).match.id, 'c1');
    }
  });

  it('finds commands, those that the user ran too, and not talk of them', async () => {
    write([
      prompt('Runs'),
      call('c1', 'Bash', { command: 'cd api &&\n  npm run  Migrate -- --dry' }),
      result('c1', true),
    ]);
    write([prompt('Types'), prompt('<bash-input>npm run migrate</bash-input>')]);
    write([prompt('Talks'), answer('You could npm run migrate')]);
    const hits = await box.json(['search', '--command', 'npm run migrate']);
    assert.deepEqual(hits.map(({ snippet }) => snippet).sort(), [
      '$ cd api && npm run Migrate -- --dry',
      '$ npm run migrate',
    ]);
  });

  it('takes words in any order only with --words, and quotes the message that has most of them', async () => {
    write([prompt('Both'), answer('A limit on the rate'), answer('Just the rate')]);
    write([prompt('Apart: the rate'), answer('and its limit')]);
    write([prompt('One'), answer('rate')]);
    write([prompt('Titled'), answer('rate'), { type: 'custom-title', customTitle: 'Limits' }]);
    assert.match((await box.hailtree(['search', 'rate limit'])).stdout, /has that text.*--words/);
    const hits = await box.json(['search', '--words', 'rate limit']);
    assert.deepEqual(hits.map(({ title }) => title).sort(), ['Apart: the rate', 'Both', 'Limits']);
    assert.equal(hits.find(({ title }) => title === 'Both').snippet, 'A limit on the rate');
  });

  it('takes its options alone or together', async () => {
    const work = (title, days, ...records) =>
      write([prompt(title), ...records].map((one) => ({ ...one, timestamp: ago(days * 24 * 60) })));
    const [changes, runs] = [edit('c1', inShop('a.ts')), call('c2', 'Bash', { command: 'make' })];
    work('Old tax fix', 20, changes, runs);
    work('New tax fix', 1, changes, runs);
    work('New tax talk', 1, runs);
    assert.deepEqual(await titles(['--since', '7d']), ['New tax fix', 'New tax talk']);
    assert.deepEqual(await titles(['--command', 'make', '--file', 'a.ts']), ['New tax fix', 'Old tax fix']);
    const all = ['--words', 'fix', 'tax', '--command', 'make', '--file', 'a.ts', '--since', '2w'];
    assert.deepEqual(await titles(all), ['New tax fix']);
    for (const args of [[], ['--words'], ['--file', ''], ['--command', ' '], ['--since', '3/9']])
      assert.equal((await box.hailtree(['search', ...args])).code, 2, args.join(' '));
  });

  it('matches text as it reads on screen, and as it was written', () => {
    const written = 'Set **the `retry_after` header** as [the docs](https://example.invalid/a) _say_, not 2 * 3 * 4';
    write([prompt('Hello'), answer(written)]);
    for (const typed of ['set the retry_after header as the docs say,', '**the `retry', 'example.invalid', '2 * 3 * 4'])
      assert.equal(found(typed).length, 1, typed);
    for (const typed of ['retryafter', '\u0301']) assert.deepEqual(found(typed), []);
  });

  it('tells of its progress the first time, which the list has not done for it, and not again', () => {
    const { file } = write([prompt('narwhal')]);
    listed();
    const totalsTold = () => {
      const told = [];
      ask(
        (index) => index.search([{ kind: 'text', text: 'narwhal' }]),
        ({ total }) => told.push(total),
      );
      return [...new Set(told)];
    };
    assert.deepEqual([totalsTold(), totalsTold()], [[fs.statSync(file).size], []]);
  });

  it('says that --file takes no pattern', async () => {
    write([prompt('Edits'), edit('c1', inShop('a.ts'))]);
    assert.match((await box.hailtree(['search', '--file', '*.ts'])).stdout, /no pattern/);
  });
});
