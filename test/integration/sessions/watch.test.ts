import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { describeSessions } from '../../../src/sessions/describe';
import { FolderWatcher } from '../../../src/sessions/folder-watcher';
import { Scanner } from '../../../src/sessions/scanner';
import { watchSessions } from '../../../src/sessions/watch';
import { useSandbox } from '../../support/sandbox';
import {
  AT_PERMISSION,
  fieldsOf,
  jsonLines,
  needsProc,
  record,
  sessionOptions,
  stageSession,
} from '../../support/staged-session';
import { eventually, waitFor } from '../../support/wait';

const { prompt, answer, call } = record;
/** Old enough for a scan to believe it at once. */
const SETTLED = { statusUpdatedAt: 1 };

describe('watching sessions', () => {
  needsProc();
  const box = useSandbox({ each: true });

  it('reports each change once, from before any folder exists until the process is killed', async () => {
    const reports = [];
    const watcher = watchSessions(sessionOptions(box, { quietMs: 2000 }), (sessions) => reports.push(sessions));
    box.defer(() => watcher.dispose());
    const shows = (expected) => eventually(() => assert.deepEqual(fieldsOf(reports.at(-1)[0], expected), expected));
    await eventually(() => assert.deepEqual(reports, [[]]));

    const session = stageSession(box);
    await shows({ state: 'idle', title: null });
    session.append(prompt('Build'), call('Bash', { command: 'make' }));
    session.register(AT_PERMISSION);
    await shows({ reason: 'permission', title: 'Build', preview: 'Bash: make' });
    session.append(answer('Built'));
    session.register({});
    await shows({ state: 'idle', preview: 'Built', unread: true });
    box.write(box.paths.marks, JSON.stringify({ read: { [session.sessionId]: reports.at(-1)[0].since } }));
    await shows({ unread: false });
    await session.kill();
    await eventually(() => assert.deepEqual(reports.at(-1), []));
    reports.slice(1).forEach((report, index) => assert.notDeepEqual(report, reports[index]));
  });

  it('notices folders that appear, and that are replaced', async () => {
    let changes = 0;
    const watcher = new FolderWatcher(() => changes++);
    box.defer(() => watcher.dispose());
    const folder = path.join(box.root, 'a', 'b');
    const steps = [
      () => box.folder(folder),
      () => box.write('a/b/1', ''),
      () => (fs.rmSync(folder, { recursive: true }), box.folder(folder)),
      () => box.write('a/b/2', ''),
    ];
    for (const step of steps) {
      watcher.update([folder], []);
      changes = 0;
      step();
      await waitFor(`a change after ${step}`, () => changes > 0);
    }
  });

  describe('from one scan to the next', () => {
    let scanner;
    beforeEach(() => (scanner = new Scanner(sessionOptions(box))));
    const scan = () => scanner.scan().then(({ found, marks }) => describeSessions(found, marks));

    it('reads a transcript anew that was cut short or replaced', async () => {
      const session = stageSession(box, { entry: SETTLED, records: [prompt('First'), answer('One')] });
      await scan();
      fs.writeFileSync(session.file, jsonLines([prompt('Short')]));
      assert.deepEqual(fieldsOf((await scan())[0], { title: 0, preview: 0 }), { title: 'Short', preview: null });
      fs.renameSync(box.write('new', jsonLines([prompt('Replaced'), answer('Two')])), session.file);
      assert.deepEqual(fieldsOf((await scan())[0], { title: 0, preview: 0 }), { title: 'Replaced', preview: 'Two' });
    });

    it('keeps the last whole entry while the registry is torn', async () => {
      const session = stageSession(box, { entry: { ...AT_PERMISSION, ...SETTLED } });
      const before = await scan();
      fs.writeFileSync(session.entryFile, '');
      assert.deepEqual(await scan(), before);
    });

    it('keeps two sessions in one folder apart, also when one of them ends', async () => {
      const first = stageSession(box, { entry: null });
      const second = stageSession(box, { entry: null, records: [prompt('Second')] });
      const titles = async () => Object.fromEntries((await scan()).map(({ pid, title }) => [pid, title]));
      assert.deepEqual(await titles(), { [first.pid]: null, [second.pid]: 'Second' });
      first.append(prompt('First'));
      second.append(answer('The latest word'));
      assert.deepEqual(await titles(), { [first.pid]: 'First', [second.pid]: 'Second' });
      await second.kill();
      assert.deepEqual(await titles(), { [first.pid]: 'First' });
      assert.deepEqual(await titles(), { [first.pid]: 'First' });
    });
  });
});
