import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { keptDigest } from '../../../src/api/deletion';
import { readSmallFile } from '../../../src/base/small-files';
import { projectDir } from '../../../src/claude/config-dir';
import { ENDLESS, itOnUnix, read, refuses, useAgents } from './support';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const base64 = (text) => Buffer.from(text).toString('base64');

describe("an agent's files", () => {
  const { box, agents } = useAgents();
  const remove = (agent, options = {}) => agents.call('agent/delete', { name: agent.name, ...options });
  const memoryOf = (agent) => path.join(box.paths.home, 'memory', agent.name);

  describe('attachments', () => {
    it('are saved under safe names, and images and PDFs also go to the model', async () => {
      const agent = await agents.create();
      const attachments = [
        { name: '../../shot 1.png', base64: PNG },
        { name: 'paper.pdf', base64: base64('%PDF-1.4\n%%EOF\n') },
        { name: 'not-a.png', base64: base64('text') },
        { path: box.write('Bericht für @dich.txt', 'text') },
      ];
      const run = await agents.complete(agent, 'look at these', { attachments });
      const names = run.attachments.map((file) => path.relative(agent.workspace, file).replace(/^\.inbox.\d{13}-/, ''));
      assert.deepEqual(names, ['shot_1.png', 'paper.pdf', 'not-a.png', 'Bericht_für_dich.txt']);
      const blocks = run.body.messages.flatMap(({ content }) => content).filter(({ source }) => source);
      assert.deepEqual(
        blocks.map(({ source }) => source.media_type),
        ['image/png', 'application/pdf'],
      );
      for (const file of run.attachments) assert.ok(run.request.includes(path.basename(file)));
    });

    it("are readable without an ask from a user's folder, while the rest of the workspace is not", async () => {
      const agent = await agents.create({ folder: box.repo('attached') });
      const run = await agents.complete(agent, 'a file', { attachments: [{ name: 'a.txt', base64: base64('teal') }] });
      const { outputs } = await agents.check(agent, [
        ['ran', read(run.attachments[0])],
        ['refused', read(agent.settingsFile)],
      ]);
      assert.match(outputs[0], /teal/);
    });

    it('are all refused when one is missing', async () => {
      const agent = await agents.create();
      const attachments = [{ name: 'a.txt', base64: 'YQ==' }, { path: path.join(box.root, 'missing.txt') }];
      await refuses(agents.send(agent, 'two files', { attachments }), 'bad-attachment', /missing\.txt does not exist/);
      assert.deepEqual(fs.readdirSync(path.join(agent.workspace, '.inbox')), []);
    });
  });

  describe('deleting', () => {
    it('lists what will go, and then takes all of it, also in the middle of a run', async () => {
      const agent = await agents.create();
      await agents.complete(agent, 'first session');
      await agents.call('agent/clear', agent);
      await agents.streaming(await agents.send(agent, ENDLESS));
      await agents.send(agent, 'still to come');
      box.write(path.join(memoryOf(agent), 'MEMORY.md'), 'a note');
      box.write(path.join(agent.workspace, 'report.md'), 'its own work');

      const plan = await remove(agent, { dryRun: true });
      assert.match(plan.removed.join('\n'), /3 runs\nIts workspace.*report\.md[^]*The transcript[^]*Its memory/);
      assert.match(plan.removed.join('\n'), /Its running turn.*slow.*\nIts queued message 1 of 1: still to come/);
      assert.equal((await agents.get(agent)).state, 'working');

      assert.deepEqual((await remove(agent)).kept, []);
      const kept = path.join(box.paths.home, 'agents', agent.name);
      const places = [agent.workspace, memoryOf(agent), kept, projectDir(box.configDir, agent.cwd)];
      assert.deepEqual(places.filter(fs.existsSync), []);
      await refuses(agents.get(agent), 'agent-not-found');
      assert.deepEqual(await agents.call('run/list', { agent: (await agents.create({ name: agent.name })).name }), []);
    });

    it("leaves none of its text in Hailtree's home, and gives the room back", async () => {
      const agent = await agents.create();
      await agents.complete(agent, `a private matter ${'and more of it '.repeat(40_000)}`);
      assert.equal((await box.json(['search', 'private matter'])).length, 1);
      const holders = () =>
        fs
          .readdirSync(box.paths.home, { recursive: true })
          .map((name) => path.join(box.paths.home, name))
          .filter((file) => readSmallFile(file)?.includes('and more of it'));
      assert.ok(holders().length >= 2);
      await remove(agent);
      assert.deepEqual(holders(), []);
      const sizes = ['', '-wal'].map((suffix) => fs.statSync(box.paths.database + suffix).size);
      assert.ok(sizes[0] + sizes[1] < 300_000, `${sizes}`);
    });

    it('spares a workspace with a repository in it, and takes nothing that the confirmed list would keep', async () => {
      const agent = await agents.create();
      const clone = box.repo(path.join(agent.workspace, 'work', 'clone'));
      const plan = await remove(agent, { dryRun: true });
      assert.match(plan.kept.join(), /Its workspace.*the repository .*clone may hold commits/);
      fs.renameSync(path.join(clone, '.git'), path.join(box.root, 'put-aside'));
      await refuses(remove(agent, { confirmed: keptDigest(plan) }), 'deletion-changed');
      fs.renameSync(path.join(box.root, 'put-aside'), path.join(clone, '.git'));
      await remove(agent, { confirmed: keptDigest(plan), keepMemory: true });
      assert.equal(box.git(clone, 'log', '--format=%s'), 'Start');
    });

    it('spares the memory if asked to, and says where it is', async () => {
      const agent = await agents.create();
      const note = box.write(path.join(memoryOf(agent), 'MEMORY.md'), 'a note');
      const { kept } = await remove(agent, { keepMemory: true });
      assert.ok(kept[0].includes(memoryOf(agent)));
      assert.equal(fs.readFileSync(note, 'utf8'), 'a note');
    });

    it("spares the user's folder, an adopted session, and the sessions of a folder with the same slug", async () => {
      const [folder, twin] = [box.repo('a.b'), box.repo('a-b')];
      const sessionIn = async (cwd) => {
        const args = ['-p', '--output-format=json'];
        const { stdout } = await box.spawn(box.env.CLAUDE_PATH, args, { cwd, input: 'remember the lynx' }).done;
        return JSON.parse(stdout).session_id;
      };
      const [adopted, other] = await Promise.all([sessionIn(folder), sessionIn(twin)]);
      const agent = await agents.create({ fromSession: adopted });
      const run = await agents.complete(agent, 'as an agent');
      assert.deepEqual([agent.cwd, run.sessionId], [folder, adopted]);
      assert.match(run.request, /remember the lynx/);
      await agents.call('agent/clear', agent);
      await agents.complete(agent, 'a session of its own');

      assert.match((await remove(agent)).kept.join('\n'), /Your folder.*\nThe adopted session/);
      const left = fs.readdirSync(projectDir(box.configDir, folder)).filter((name) => name.endsWith('.jsonl'));
      assert.deepEqual(left.sort(), [`${adopted}.jsonl`, `${other}.jsonl`].sort());
      assert.equal(box.git(folder, 'status', '--porcelain'), '');
    });

    it('takes a clean worktree with its branch, and leaves one with work in it', async () => {
      const folder = box.repo('shop');
      const [clean, dirty, ahead] = [1, 2, 3].map(() => agents.create({ folder, worktree: true }));
      box.write(path.join((await dirty).cwd, 'draft.txt'), 'unsaved');
      box.git((await ahead).cwd, 'commit', '--allow-empty', '-m', 'Unmerged');

      box.write('shop/.git/info/exclude', '.env\n');
      box.write(path.join((await clean).cwd, '.env'), 'KEY=1');
      assert.match((await remove(await clean, { dryRun: true })).removed.join('\n'), /git ignores there: \.env$/m);
      assert.deepEqual((await remove(await clean)).kept, []);
      assert.match((await remove(await dirty)).kept[0], /uncommitted changes/);
      assert.match((await remove(await ahead)).kept[0], /1 unmerged commit/);
      const branches = box.git(folder, 'branch', '--format=%(refname:short)').split('\n');
      assert.deepEqual(branches.sort(), [(await dirty).branch, (await ahead).branch, 'main'].sort());
      assert.deepEqual(
        [(await clean).cwd, (await dirty).cwd].map((cwd) => fs.existsSync(cwd)),
        [false, true],
      );
    });

    itOnUnix('follows no link, and leaves a workspace that lacks the marker', async () => {
      const precious = box.write('precious/file.txt', 'keep');
      const [linking, linked, unmarked] = [await agents.create(), await agents.create(), await agents.create()];
      fs.symlinkSync(path.dirname(precious), path.join(linking.workspace, 'link'));
      const moved = path.join(box.root, 'moved');
      fs.renameSync(linked.workspace, moved);
      fs.symlinkSync(moved, linked.workspace);
      fs.rmSync(path.join(unmarked.workspace, '.claude', 'hailtree.json'));

      await remove(linking);
      for (const agent of [linked, unmarked]) assert.match((await remove(agent)).kept[0], /link or lacks/);
      const spared = [precious, path.join(moved, 'CLAUDE.md'), unmarked.instructionsFile];
      assert.deepEqual(spared.filter(fs.existsSync), spared);
    });
  });
});
