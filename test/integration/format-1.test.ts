// The fixture is a home that version 0.1.0 wrote: its database as it was, and its other files in home.json. Of the
// transcripts only the messages are kept.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openDatabase } from '../../src/base/sqlite';
import { readDraft } from '../../src/editor/panel/drafts';
import { loadRecords } from '../../src/runner/bridge/store';
import { readMarks } from '../../src/sessions/marks';
import { PROJECT } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { Agents } from './agents/support';

const FIXTURE = path.join(PROJECT, 'test', 'fixtures', 'format-1');
const DELETED = 'A deleted secret';

(process.platform === 'win32' ? describe.skip : describe)('what version 0.1.0 has stored', () => {
  const box = useSandbox();
  const agents = new Agents(box);
  let files, expected, bridgeRows;
  const inDatabase = (work) => {
    const database = openDatabase(box.paths.database);
    try {
      return work(database);
    } finally {
      database.close();
    }
  };
  const bridgeRecords = (database) =>
    loadRecords(database, database.prepare('SELECT * FROM bridge_records').get().bot_id);

  before(async () => {
    const text = fs.readFileSync(path.join(FIXTURE, 'home.json'), 'utf8');
    const { root } = JSON.parse(text);
    ({ files, expected } = JSON.parse(text.replaceAll(root, box.root)));
    for (const [name, content] of Object.entries(files)) box.write(name, content);
    box.folder('shop');
    fs.copyFileSync(path.join(FIXTURE, 'hailtree.db'), box.paths.database);
    const paths = {
      agents: ['workspace', 'cwd', 'config_dir'],
      agent_runs: ['attachments'],
      trusted_folders: ['path'],
    };
    bridgeRows = inDatabase((database) => {
      for (const [table, columns] of Object.entries(paths)) {
        for (const column of columns) {
          database.prepare(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`).run(root, box.root);
        }
      }
      return bridgeRecords(database);
    });
    assert.ok(fs.readFileSync(box.paths.database).includes(DELETED));
    await agents.connect('editor', { DATABASE: 'production' });
  });

  it('opens with its agents, runs, folders and channels', async () => {
    const listed = await agents.call('agent/list');
    assert.deepEqual(
      listed,
      listed.map((agent, index) => ({ ...agent, ...expected.agents[index] })),
    );
    assert.equal(listed.length, 2);
    const added = {
      now: false,
      plan: false,
      joined: null,
      undone: false,
      files: [],
      sent: [],
      schedule: null,
      continuedBy: null,
      continues: null,
    };
    assert.deepEqual(
      await agents.call('run/list', { agent: 'scribe' }),
      expected.runs.map((run) => ({ ...run, ...added })),
    );
    assert.deepEqual(await agents.call('folder/trusted'), expected.trusted);
    assert.ok(bridgeRows.some(({ kind, key }) => kind === 'link' && key === 'scribe'));
    assert.deepEqual(inDatabase(bridgeRecords), bridgeRows);
  });

  it('no longer holds what that version had deleted', () => {
    assert.ok(!fs.readFileSync(box.paths.database).includes(DELETED));
  });

  it('runs its queued message, without the variables of whoever started the runner', async () => {
    const [cut, queued] = await agents.call('run/list', { agent: 'clerk' });
    assert.deepEqual([cut.status, (await agents.ended(queued)).status], ['interrupted', 'completed']);
    const { events } = await agents.call('agent/watch', { name: 'clerk' });
    assert.ok(events.some(({ text }) => /only the basic ones/.test(text)));
    if (process.platform !== 'linux') return;
    const environment = fs.readFileSync(`/proc/${await agents.pid({ name: 'clerk' })}/environ`, 'utf8');
    assert.deepEqual([environment.includes('HAILTREE_AGENT=clerk'), environment.includes('DATABASE=')], [true, false]);
  });

  it('goes on with its conversation, rules and keys', async () => {
    const scribe = { name: 'scribe' };
    assert.equal((await agents.send(scribe, 'again', { key: 'first' })).runId, expected.runs[0].runId);
    box.api.script('What was it?', '<<tool Bash {"command":"touch heron"}>>');
    const { request, asks, sessionId } = await agents.complete(scribe, 'What was it?');
    assert.match(request, /Remember the heron.*Take notes|Take notes.*Remember the heron/);
    assert.deepEqual([asks, sessionId], [[], expected.runs[0].sessionId]);
  });

  it('keeps its marks and drafts, and takes its hook out to the byte', async () => {
    assert.deepEqual(JSON.parse(JSON.stringify(readMarks(box.paths.marks))), {
      ...JSON.parse(files['home/.hailtree/marks.json']),
      replies: {},
      held: {},
      work: {},
    });
    assert.deepEqual(readDraft(path.join(box.root, 'drafts', 'scribe')), { text: 'Half a thought', files: [] });
    assert.equal((await box.json(['hook', 'status'])).missing, null);
    await box.json(['hook', 'uninstall']);
    assert.equal(
      fs.readFileSync(path.join(box.configDir, 'settings.json'), 'utf8'),
      '{\n  "model": "opus",\n  "hooks": {}\n}\n',
    );
  });
});
