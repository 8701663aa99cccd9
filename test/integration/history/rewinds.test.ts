import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import { Follower } from '../../../src/client/follower';
import { eventsBackward } from '../../../src/client/paging';
import { readerOf } from '../../../src/client/stand-in';
import { exportMarkdown } from '../../../src/history/markdown';
import { tool } from '../../support/mock-api';
import { anySteps, RewoundSession } from '../../support/rewound-session';
import { record } from '../../support/staged-session';
import { needsTmux, startClaude } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';
import { useHistory } from './support';

const said = (events) => events.flatMap(({ type, text }) => (type === 'prompt' || type === 'text' ? text : []));

describe('past sessions that were rewound or moved', () => {
  const { box, ask, write, sessions, found, totals } = useHistory();

  it('are searched and titled by what is left, and have spent the tokens of all', () => {
    const check = (steps, isFollowed) => {
      const session = new RewoundSession().turn();
      const { file, append } = write(session.records);
      for (const step of steps) {
        const written = session.records.length;
        append(...step(session).records.slice(written));
        if (isFollowed) sessions();
      }
      ask((index) => {
        assert.deepEqual(
          session.everSaid.filter((text) => index.search([{ kind: 'text', text }]).length > 0),
          session.said,
        );
        assert.equal(index.search([{ kind: 'text', text: '.' }])[0]?.snippet, session.said.at(-1));
        assert.equal(index.sessions()[0].title, session.said[0] ?? null);
      });
      assert.equal(totals().output, session.everSaid.length / 2);
      fs.rmSync(file);
    };
    fc.assert(fc.property(anySteps, fc.boolean(), check), { seed: 13, numRuns: 25 });
  });

  it('are in the folder that they moved to, before anything is said there', () => {
    const cwd = box.folder('home/second');
    write([record.prompt('go', { cwd: box.home }), { type: 'relocated', relocatedCwd: cwd }], { cwd });
    assert.equal(sessions()[0].cwd, cwd);
  });

  describe('in a real terminal', () => {
    needsTmux();

    async function turn(pane, prompt, answer, script = '') {
      box.api.script(prompt, `${script}<<say ${answer}>>`);
      await pane.submit(prompt);
      const { pid } = pane;
      return waitFor(`the answer ${answer}`, async () =>
        (await box.json(['list'])).find((row) => row.pid === pid && row.preview === answer && row.state !== 'working'),
      );
    }

    async function follow(transcript) {
      const heard = { events: [], resets: 0 };
      const listener = { onEvents: (events) => heard.events.push(...events), onReset: () => heard.resets++ };
      const follower = new Follower({ of: { transcript } }, listener);
      box.defer(() => follower.dispose());
      await follower.start(readerOf(undefined));
      return heard;
    }

    async function conversationOf(transcript) {
      const events = [];
      for await (const event of eventsBackward(readerOf(undefined), { transcript })) events.unshift(event);
      return said(events);
    }

    it('show neither the answer that /rewind dropped nor the filler for a turn that was killed', async () => {
      const pane = await startClaude(box);
      await turn(pane, 'one', 'apple');
      const { transcript, sessionId } = await turn(pane, 'two', 'walrus');
      const heard = await follow(transcript);
      await pane.submit('/rewind');
      await pane.waitForText('(current)');
      await pane.pressUntil('Up', () => /^ +❯ two/m.test(pane.screen()));
      await pane.pressUntil('Enter', () => pane.screen().includes('Restore conversation'));
      await pane.pressUntil('Enter', () => !/walrus|Restore conversation/.test(pane.screen()));
      await pane.pressUntil('C-u', () => !pane.screen().includes('two'));
      await turn(pane, 'three', 'pear');
      await eventually(() => assert.equal(heard.resets, 1));

      box.api.script('four', '<<wait 60000>>');
      await pane.submit('four');
      await eventually(async () => assert.equal((await conversationOf(transcript)).at(-1), 'four'));
      process.kill(pane.pid, 'SIGKILL');
      await turn(await startClaude(box, { args: ['--resume', sessionId] }), 'five', 'plum');

      assert.match(fs.readFileSync(transcript, 'utf8'), /No response requested/);
      assert.deepEqual(await conversationOf(transcript), ['one', 'apple', 'three', 'pear', 'four', 'five', 'plum']);
      assert.deepEqual(['walrus', 'No response', 'pear'].flatMap(found), ['pear']);
      const exported = box.write('export.md', '');
      await exportMarkdown(sessions()[0], exported);
      assert.deepEqual(fs.readFileSync(exported, 'utf8').match(/apple|walrus|pear|No response/g), ['apple', 'pear']);
    });

    it('go on in the folder of /cd, and are followed there', async () => {
      const second = box.folder('second');
      box.folder('second/sub');
      box.trust(second);
      const pane = await startClaude(box, { cwd: box.folder('first'), args: ['--allowedTools', 'Bash'] });
      const { transcript, sessionId } = await turn(pane, 'one', 'apple');
      const heard = await follow(transcript);
      await pane.submit(`/cd ${second}`);
      await pane.waitForText('Moved to');
      const row = await turn(pane, 'two', 'pear', `${tool('Bash', { command: 'cd sub' })}<<then>>`);

      await eventually(() => assert.deepEqual(said(heard.events), [`/cd ${second}`, 'two', 'pear']));
      assert.equal((await conversationOf(transcript)).at(-1), 'pear');
      const agent = await box.json(['agent', 'create', 'heir', '--from-session', sessionId, '--fork', '--trust']);
      assert.deepEqual([row.cwd, ...sessions().map(({ cwd }) => cwd), agent.cwd], [second, second, second]);
    });
  });
});
