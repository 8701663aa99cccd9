import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { exportMarkdown } from '../../../src/history/markdown';
import { sharedFolder } from '../../support/project';
import { ago, jsonLines, needsProc, record, stageSession } from '../../support/staged-session';
import { spent, tokens, useHistory } from './support';

const { prompt, answer, command, call, result } = record;
const text = (words) => ({ type: 'text', text: words });
const bulk = (kilobytes) => result('call-1', 'x'.repeat(kilobytes * 1000));

describe('past sessions', () => {
  const { box, ask, write, sessions, titles, found, totals } = useHistory();

  describe('have the title', () => {
    const check = (what, records, expected) =>
      it(what, () => {
        write(records);
        assert.deepEqual(titles(), [expected]);
      });
    const [custom, generated] = [
      (customTitle) => ({ type: 'custom-title', customTitle }),
      (aiTitle) => ({ type: 'ai-title', aiTitle }),
    ];
    const summary = { type: 'summary', summary: 'Summed up', leafUuid: 'leaf' };
    const chat = [prompt('First words'), answer('Yes', { uuid: 'leaf' })];
    const review = '<command-message>review</command-message><command-name>/review</command-name>';

    check('that was given last, far from the end', [custom('A'), ...chat, custom('B'), bulk(900), generated('C')], 'B');
    check('that was generated last', [summary, ...chat, generated('A'), generated('B')], 'B');
    check('of a summary of their own', [summary, ...chat], 'Summed up');
    check(
      "of their first prompt, not of another's summary",
      [{ ...summary, leafUuid: 'other' }, ...chat],
      'First words',
    );
    check(
      'of the first prompt after /clear',
      [prompt('Caveat', { isMeta: true }), command('/clear'), ...chat],
      'First words',
    );
    check(
      'without context from an editor',
      [prompt([text('<ide_opened_file>a.ts</ide_opened_file>'), text('Fix it')])],
      'Fix it',
    );
    check(
      'of a command, if there is no prompt',
      [prompt(`${review}<command-args>PR 12</command-args>`)],
      '/review PR 12',
    );
    check('with no escape or line break in it', [prompt('\x1b[31mRed\n\nalert')], 'Red alert');

    it('of a summary that a later session holds, until that one is deleted', () => {
      write(chat.map((one) => ({ ...one, timestamp: ago(5) })));
      const later = write([summary, prompt('Later')]);
      assert.deepEqual(titles(), ['Later', 'Summed up']);
      fs.rmSync(later.file);
      assert.deepEqual(titles(), ['First words']);
    });
  });

  it('are the files with a conversation, newest first, whatever sessions-index.json says', () => {
    const [earlier, later] = [ago(90), ago(30)];
    const old = write([prompt('Old', { timestamp: earlier, gitBranch: 'fix' }), { type: 'last-prompt' }]);
    write([prompt('New', { timestamp: later })], { cwd: 'api' });
    write([{ type: 'summary', summary: 'No conversation', leafUuid: 'x' }, { type: 'file-history-snapshot' }]);
    const beside = (name, content) => box.write(path.join(path.dirname(old.file), name), content);
    beside('empty.jsonl', '');
    beside('sessions-index.json', JSON.stringify({ entries: [{ sessionId: 'gone', summary: 'Stale' }] }));
    beside('agent-a1.jsonl', jsonLines([prompt('Warmup', { isSidechain: true, sessionId: old.sessionId })]));
    box.folder(path.join(path.dirname(old.file), 'folder.jsonl'));
    assert.deepEqual(
      sessions().map(({ title, cwd, branch, modified }) => [title, path.basename(cwd), branch, modified]),
      [
        ['New', 'api', null, later],
        ['Old', 'shop', 'fix', earlier],
      ],
    );
  });

  it('read the same with a BOM, CRLF, blank lines, spaces after colons, a torn line or no final newline', () => {
    const { file } = write([prompt('Find the leak'), call('Bash', {}), bulk(5), spent('m1', 10, 5), bulk(5)]);
    const clean = fs.readFileSync(file, 'utf8');
    const read = () => [sessions(), totals(), found('the leak')];
    const expected = read();
    const variants = [
      `\ufeff${clean}`,
      clean.replaceAll('\n', '\r\n'),
      clean.replaceAll('\n', '\n\n \n'),
      clean.replaceAll('":', '": '),
      clean.trimEnd(),
      `${clean}{"type":"user","mess`,
      clean.replace('\n', '\n{"type":"assistant","mess\n'),
    ];
    for (const variant of variants) {
      fs.writeFileSync(file, variant);
      assert.deepEqual(read(), expected);
    }
  });

  it('lose only a line that is over 64 MB', () => {
    const { file, append } = write([prompt('Before')]);
    fs.truncateSync(file, fs.statSync(file).size + 65 * 1024 * 1024);
    fs.appendFileSync(file, '\n');
    append(answer('After the flood'));
    assert.deepEqual([titles(), found('flood')], [['Before'], ['After the flood']]);
  });

  describe('count tokens', () => {
    it('once for each message, with its largest output, across repeats and forks', () => {
      const original = write([prompt('Original'), spent('m1', 10, 1), spent('m1', 10, 7), spent('m1', 10, 3)]);
      const copy = spent('m1', 10, 7, { sessionId: original.sessionId, requestId: 'only-here' });
      const fork = write([prompt('Fork'), copy, spent('m2', 100, 20)]);
      assert.deepEqual(totals(), tokens(110, 27));
      const byId = Object.fromEntries(sessions().map((session) => [session.sessionId, session.tokens]));
      assert.deepEqual(byId, { [original.sessionId]: tokens(10, 7), [fork.sessionId]: tokens(100, 20) });
      fs.rmSync(original.file);
      assert.deepEqual(totals(), tokens(110, 27));
    });

    it('of subagents with their parent, in all three layouts', () => {
      const sidechain = (id, more) => spent(id, 1, 1, { isSidechain: true, ...more });
      const { file, sessionId } = write([prompt('Delegate'), sidechain('inline')]);
      const elsewhere = { sessionId, cwd: box.root, timestamp: ago(1) };
      box.write(path.join(path.dirname(file), 'agent-a1.jsonl'), jsonLines([sidechain('beside', elsewhere)]));
      box.write(file.replace('.jsonl', '/subagents/agent-a2.jsonl'), jsonLines([sidechain('below', elsewhere)]));
      assert.deepEqual(
        sessions().map((session) => session.tokens),
        [tokens(3, 3)],
      );
      const { groups } = ask((index) => index.usage('project'));
      assert.deepEqual(groups, [{ key: path.join(box.home, 'shop'), tokens: tokens(3, 3) }]);
    });

    for (const set of ['transcripts', 'transcripts-more']) {
      it(`as expected in the public ${set}`, function () {
        const folder = sharedFolder(set) ?? this.skip();
        fs.cpSync(path.join(folder, 'projects'), path.join(box.configDir, 'projects'), { recursive: true });
        const expected = JSON.parse(fs.readFileSync(path.join(folder, 'expected.json'), 'utf8'));
        const { totals: all, groups } = ask((index) => index.usage('model'));
        assert.deepEqual(all, expected.totals);
        for (const { key, tokens: counted } of groups) assert.deepEqual(counted, expected.byModel[key], key);
      });
    }

    it('of each answer of a relay that gives all of them one id, and once where a fork has copied one', () => {
      const first = [prompt('One'), spent('relay', 1000, 10), spent('relay', 1000, 10)];
      write([...first, prompt('Two'), spent('relay', 2000, 10)]);
      write([prompt('Three'), spent('relay', 4000, 10)]);
      write(first);
      assert.deepEqual(totals(), tokens(7000, 30));
    });

    it("of an answer's last figures, where its first block had only an estimate, however it is read", () => {
      const early = spent('m1', 900, 1);
      const { append } = write([prompt('Go'), { ...early, message: { ...early.message, stop_reason: null } }]);
      assert.deepEqual(totals(), tokens(900, 1));
      append(spent('m1', 1000, 40));
      assert.deepEqual(totals(), tokens(1000, 40));
    });

    it('whose estimates are all alike, or have a tool result after them', () => {
      const estimate = (id, input) => {
        const block = spent(id, input, 1);
        return { ...block, message: { ...block.message, stop_reason: null } };
      };
      write([1000, 2000, 4000].flatMap((input) => [prompt('Go'), estimate('relay', 1), spent('relay', input, 10)]));
      const start = [prompt('Go'), estimate('m1', 100)];
      write([...start, result(), spent('m1', 250, 80)]);
      // A fork that was made in the middle of the answer.
      write(start);
      assert.deepEqual(totals(), tokens(7250, 110));
    });

    it("of an advisor, under its own model, and not those of the answer's other iterations", () => {
      const block = spent('m1', 100, 10);
      block.message.usage.iterations = [
        { type: 'message', input_tokens: 100, output_tokens: 10 },
        { type: 'advisor_message', model: 'adviser', input_tokens: 50_000, output_tokens: 3000 },
      ];
      write([prompt('Go'), block, block]);
      assert.deepEqual(ask((index) => index.usage('model')).groups, [
        { key: 'adviser', tokens: tokens(50_000, 3000) },
        { key: 'claude-test', tokens: tokens(100, 10) },
      ]);
    });

    it('of a worktree for its repository, also once the worktree is gone', async () => {
      const repo = box.repo('shop');
      const worktree = path.join(box.paths.home, 'worktrees', 'tax');
      box.git(repo, 'worktree', 'add', worktree);
      const session = write([prompt('In the worktree'), spent('m1', 1, 1)], { cwd: worktree });
      write([prompt('In the checkout'), spent('m2', 2, 2)], { cwd: repo });
      write([prompt("In Claude Code's own"), spent('m3', 4, 4)], {
        cwd: path.join(repo, '.claude', 'worktrees', 'gone'),
      });
      assert.equal((await box.json(['history', '--project', repo])).length, 3);
      const [{ cwd, project }, ...more] = await box.json(['history', '--project', worktree]);
      assert.deepEqual([cwd, project, more], [worktree, repo, []]);
      box.git(repo, 'worktree', 'remove', worktree);
      session.append(answer('Later'));
      fs.rmSync(path.dirname(box.paths.historyIndex), { recursive: true });
      assert.deepEqual(
        ask((index) => index.usage('project')).groups.map(({ key }) => key),
        [repo],
      );
      assert.deepEqual(
        ask((index) => index.projects()).map((row) => ({ ...row })),
        [{ folder: repo, sessions: 3 }],
      );
      // Discord goes by the folders that were agreed to.
      assert.equal(ask((index) => index.sessions({ within: [repo] })).length, 2);
    });

    it('with a bar for each row in a terminal, which fits its width', async () => {
      write([
        spent('m1', 1_000_000, 50_000, { model: 'large' }),
        spent('m2', 500_000, 25_000, { model: 'half' }),
        spent('m3', 1, 1, { model: 'tiny' }),
      ]);
      for (const width of [60, 80, 160]) {
        const { stdout } = await box.hailtree(['usage', '--by', 'model'], { env: { HAILTREE_COLUMNS: `${width}` } });
        const lines = stdout.trimEnd().split('\n');
        const [large, half, tiny, total] = lines.slice(1).map((line) => /[█-▏]*$/.exec(line)[0].length);
        assert.deepEqual([large >= 8, half, tiny, total], [true, Math.ceil(large / 2), 1, 0], stdout);
        assert.ok(lines.every((line) => line.length <= width) && lines[0].includes('TOTAL'), stdout);
      }
      assert.doesNotMatch((await box.hailtree(['usage'])).stdout, /█/);
    });

    it("by model, and by the reader's own day", async () => {
      const at = (time) => ({ timestamp: `2026-03-09T${time}:00Z` });
      write([
        spent('m1', 1, 1, { ...at('18:10'), model: 'small' }),
        spent('m2', 50, 5, { ...at('18:20'), model: 'large' }),
      ]);
      const keys = async (args, TZ) =>
        (await box.json(['usage', ...args], { env: { TZ } })).groups.map(({ key }) => key);
      assert.deepEqual(await keys([], 'UTC'), ['2026-03-09']);
      assert.deepEqual(await keys([], 'Asia/Kathmandu'), ['2026-03-09', '2026-03-10']);
      assert.deepEqual(await keys(['--by', 'model'], 'UTC'), ['large', 'small']);
    });
  });

  describe('are searched', () => {
    it('without case or accents, in any script, as one plain substring', () => {
      const cases = [
        ['Die CRÈME brûlée', 'creme BRULEE'],
        ['In der Straße', 'STRASSE'],
        ['ログイン画面のバグ', '画面の'],
        ['修复登录超时', '登录'],
        ['Привет, МИР', 'мир'],
        ['Cafe\u0301 noir', 'café n'],
        ['Use "--force" on a*b 100%_', '"--force" on a*b 100%_'],
      ];
      for (const [written] of cases) write([prompt('Hello'), answer(written)]);
      for (const [written, typed] of cases) assert.deepEqual(found(typed), [written]);
      for (const typed of ['creme OR noir', 'cr*me', '%%', 'ハグ', 'hello die']) assert.deepEqual(found(typed), []);
    });

    it('in what was said, and not in tool calls, their output or bookkeeping', () => {
      write([prompt('Hi'), call('Bash', { command: 'echo walrus' }), result('call-1', 'walrus')]);
      write([prompt('Hi'), prompt('walrus', { isMeta: true }), answer('walrus', { isSidechain: true })]);
      assert.deepEqual(found('walrus'), []);
    });

    it("with one row a session, which leads to its last match's record", () => {
      const { file } = write([prompt('A heron'), answer(`${'word '.repeat(50)}the Héron flies ${'on '.repeat(90)}`)]);
      const [{ snippet, match, offset }, ...more] = ask((index) => index.search([{ kind: 'text', text: 'heron' }]));
      assert.match(snippet, /^…(word )+the Héron flies (on )+.*…$/);
      assert.deepEqual([match, more], ['Héron', []]);
      assert.equal(JSON.parse(fs.readFileSync(file).subarray(offset)).type, 'assistant');
    });
  });

  it('are exported as Markdown in which nothing acts or spills over', async () => {
    const hostile = '![x](https://example.invalid/x.png)';
    write([
      prompt('Run it'),
      call('Bash', { command: 'npm test' }),
      result(),
      answer('**Green**'),
      prompt(hostile),
      answer('```js\nopen'),
    ]);
    const file = path.join(box.root, 'export.md');
    await exportMarkdown(sessions()[0], file);
    const markdown = fs.readFileSync(file, 'utf8');
    assert.match(
      markdown,
      /^# Run it\n[^]*## User .*\n\nRun it\n\n## Assistant\n\n- \*\*Bash\*\* `npm test`\n\n\*\*Green\*\*\n/,
    );
    assert.ok(
      markdown.includes(`\`\`\`text\n${hostile}\n\`\`\``) && markdown.endsWith('````text\n```js\nopen\n````\n'),
    );
    await assert.rejects(exportMarkdown(sessions()[0], path.join(box.root, 'no', 'folder.md')), {
      code: 'export-failed',
    });
  });

  describe('in the shell', () => {
    needsProc();

    it('are limited, chosen by project and marked as live, with no runner', async () => {
      for (let age = 1; age <= 52; age++) write([prompt(`Task ${age}`, { timestamp: ago(age) })], { cwd: 'shop/web' });
      stageSession(box, { cwd: box.folder('home/shopping'), records: [prompt('Task in hand')] });
      const rows = async (...args) => (await box.json(args)).map(({ title, live }) => `${title} ${live}`);
      assert.deepEqual(await rows('history', '--limit', '2'), ['Task in hand true', 'Task 1 false']);
      assert.deepEqual(await rows('search', 'IN HAND'), ['Task in hand true']);
      const counts = [['history'], ['search', 'task'], ['history', '--limit', '0', '--project', '~/shop']];
      assert.deepEqual(await Promise.all(counts.map(async (args) => (await rows(...args)).length)), [50, 50, 52]);

      const { stdout, stderr } = await box.hailtree(['history']);
      assert.match(stdout, /^ *AGE +TITLE +PROJECT.*\n\nToday\n *live +Task in hand +shopping/);
      assert.match(stderr, /--limit 0/);
      assert.equal(box.runnerPid(), undefined);
    });

    it('say so when there are none, and refuse wrong usage', async () => {
      assert.deepEqual([await box.json(['history']), (await box.json(['usage'])).groups], [[], []]);
      assert.match((await box.hailtree(['history'])).stdout, /no past session/);
      for (const args of [
        ['search', ' '],
        ['history', '--limit', '-1'],
        ['usage', '--by', 'week'],
      ]) {
        assert.equal((await box.hailtree(args)).code, 2);
      }
    });
  });
});
