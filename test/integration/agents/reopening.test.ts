import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { eventList } from '../../../src/conversation/event-schema';
import { EMPTY_CONVERSATION, prepend, reduce } from '../../../src/conversation/reducer';
import { elicit, FORM_SERVERS, FORM_TOOL, ORDER } from '../../support/forms';
import { tool } from '../../support/mock-api';
import { useSandbox } from '../../support/sandbox';
import { eventually, waitFor } from '../../support/wait';
import { Agents, bash, ENDLESS } from './support';

const SEED = Number(process.env.HAILTREE_TEST_SEED ?? 14);
const REPORT = '# Found\n\nA & <b>B</b>\n  indented\nagentId: none (really)\n</result> end';
const QUESTIONS = [
  {
    question: 'Colour?',
    header: 'Style',
    multiSelect: false,
    options: ['Red', 'Blue'].map((label) => ({ label, description: 'An option' })),
  },
];

/** What a reader sees. Ids and times are no part of that, and a subagent's steps are read when its card is opened. */
function viewOf({ entries, context }) {
  return { tokens: context.tokens, entries: entries.map((entry) => ({ ...entry, id: '', at: '', children: [] })) };
}

/** As the page gets them. */
const sent = (events) => eventList.parse(JSON.parse(JSON.stringify(events)));
const whole = (events) => reduce(EMPTY_CONVERSATION, sent(events));

describe('a conversation that is opened again', () => {
  const box = useSandbox();
  const agents = new Agents(box);
  let agent, live;

  const run = async (prompt, during?) => {
    const message = await agents.send(agent, prompt);
    await during?.(message);
    return agents.ended(message);
  };
  const answer = async (decision, more = {}) =>
    agents.call('ask/answer', { id: (await agents.ask(agent)).id, decision, ...more });
  const delegate = (prompt, run_in_background) => tool('Agent', { description: 'Look', prompt, run_in_background });
  const backgroundRuns = async () =>
    (await agents.call('run/list', { agent: agent.name })).filter(
      (each) => each.origin === 'background' && each.endedAt,
    );

  const TURNS = {
    answer: () => run('<<think Hm>><<say **Hello** there>><<usage 5000 20>>'),
    'allowed and denied calls': () =>
      run(`${bash('touch one')}<<then>><<say Next>>${bash('touch two')}${bash('touch three')}`, async () => {
        await answer('allow');
        await answer('deny', { message: 'Not two' });
        await answer('allow', { user: 'ada' });
      }),
    question: () =>
      run(tool('AskUserQuestion', { questions: QUESTIONS }), () => answer('allow', { choices: [['Blue']] })),
    form: () => run(elicit(ORDER), () => answer('deny')),
    overwrite: () => {
      const file_path = box.write(path.join(agent.cwd, 'notes.txt'), 'one\ntwo\n');
      return run(tool('Write', { file_path, content: 'one\n' }), () => answer('allow'));
    },
    'stop at an ask': () =>
      run(bash('touch never'), (message) => agents.ask(agent).then(() => agents.call('run/stop', message))),
    'stop in the text': () =>
      run(ENDLESS, (message) => agents.streaming(message).then(() => agents.call('run/stop', message))),
    error: () => run('<<error 400>>'),
    'error after a call': () => run(`${bash('echo fine')}<<then>><<error 400>>`),
    retry: () => run('<<error 529 1>><<say At last>>'),
    'bad key': () => run('<<error 401>>'),
    'dropped stream': () => run('<<say LOST words>><<cut drop>><<say Kept after a drop>>'),
    'stream that fails': () => run('<<say LOST words>><<cut overloaded>><<say Kept after a failure>>'),
    'stream that fails in its second block': () => run('<<say Kept first>><<say LOST words>><<cut drop>>'),
    'superseded answer': () => run('<<say LOST words>><<cut tool_use>><<say Kept instead>>'),
    refusal: () => run('<<say Half of it>><<cut refusal>>'),
    '/context': () => run('/context'),
    '/cost': () => run('/cost'),
    'command that needs a terminal': () => run('/vim'),
    '/model': () => run('/model haiku'),
    'chosen model': () => agents.call('agent/update', { name: agent.name, model: 'sonnet' }).then(() => run('Anew')),
    '/compact': () => run('Before compacting').then(() => run('/compact')),
    subagent: () => run(delegate(`${bash('touch inner')}<<then>><<say ${REPORT}>>`, false), () => answer('allow')),
    'background subagent': async () => {
      const before = (await backgroundRuns()).length;
      await run(delegate(`<<wait 700>>${bash('touch later')}<<then>><<say ${REPORT}>>`, true));
      await agents.ask(agent);
      await agents.call('agent/update', { name: agent.name, model: 'opus' });
      await run('Meanwhile');
      await answer('allow');
      await waitFor('its report', async () => (await backgroundRuns()).length > before);
    },
  };

  /** The pages and the snapshot, oldest first. */
  async function reopen() {
    const of = { agent: agent.name };
    const snapshot = await agents.call('conversation/watch', { id: 'again', of });
    await agents.call('conversation/unwatch', { id: 'again' });
    const parts = [snapshot.events];
    for (let before = snapshot.earlier; before;) {
      const page = await agents.call('conversation/page', { of, before });
      parts.unshift(page.events);
      before = page.earlier;
    }
    return parts.flat();
  }

  before(async () => {
    await agents.connect('editor');
    agent = await agents.create({ settings: { permissions: { allow: [FORM_TOOL] } } });
    fs.writeFileSync(path.join(agent.workspace, '.claude', 'mcp.json'), JSON.stringify(FORM_SERVERS));
    const names = Object.keys(TURNS);
    const [order] = fc.sample(fc.shuffledSubarray(names, { minLength: names.length }), { seed: SEED, numRuns: 1 });
    // Claude Code falls back on another model only until its own has answered once.
    await run('<<error 404 2>>');
    for (const name of order) {
      await TURNS[name]();
      live = agents.events(agent);
      assert.deepEqual(viewOf(whole(await reopen())), viewOf(whole(live)), `After the turn "${name}"`);
    }
    // The next runner has nothing but the transcript and its database.
    await box.hailtree(['runner', 'stop']);
    await agents.connect('editor');
  });

  it('is what the stream showed, wherever its pages and batches end', async () => {
    const replayed = sent(await reopen());
    const expected = viewOf(whole(live));
    assert.deepEqual(viewOf(whole(replayed)), expected);
    const cuts = fc.array(fc.nat(), { maxLength: 30, size: 'max' });
    const partsOf = (events, places) => {
      const ends = [0, ...places.map((place) => place % events.length).sort((a, b) => a - b), events.length];
      return ends.slice(1).map((end, index) => events.slice(ends[index], end));
    };
    const streamed = sent(live);
    fc.assert(
      fc.property(cuts, (places) => {
        const [batches, pages] = [partsOf(streamed, places), partsOf(replayed, places)];
        assert.deepEqual(viewOf(batches.reduce((all, batch) => reduce(all, batch), EMPTY_CONVERSATION)), expected);
        assert.deepEqual(viewOf(pages.reduceRight((all, page) => prepend(all, page), EMPTY_CONVERSATION)), expected);
      }),
      { seed: SEED, numRuns: 100 },
    );
  });

  it('has who answered, tables and bare reports, and nothing that was taken back', async () => {
    const { entries } = whole(await reopen());
    const texts = entries.flatMap(({ type, text }) => (type === 'text' ? text : []));
    assert.ok(live.some(({ type, text }) => type === 'delta' && text.includes('LOST')));
    assert.deepEqual(
      [texts.filter((text) => /LOST/.test(text)), texts.filter((text) => /^Kept/.test(text)).length],
      [[], 4],
    );
    assert.ok(texts.some((text) => text.includes('| Category | Tokens |')));
    assert.ok(entries.some(({ kind, text }) => kind === 'info' && /^Switched to /.test(text)));
    const answerers = entries.flatMap(({ settlement }) => (settlement ? [settlement.by] : []));
    assert.deepEqual(new Set(answerers), new Set(['editor', 'editor:ada', null]));
    const reports = entries.flatMap(({ detail, output }) => (detail?.kind === 'subagent' ? output : []));
    assert.deepEqual(reports, [REPORT, REPORT]);
  });

  it('leaves no ask in the database once its agent is deleted', async () => {
    await agents.call('agent/delete', { name: agent.name });
    await box.hailtree(['runner', 'stop']);
    await eventually(() => assert.ok(!fs.readFileSync(box.paths.database).includes('Not two')));
  });
});
