import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { countGit, editRecords, lines, PNG, Repository } from '../integration/changes/support';
import { createSandbox, type Sandbox } from '../support/sandbox';
import { record, stageSession } from '../support/staged-session';
import { waitFor } from '../support/wait';
import { coreShare, race, report } from './harness';

const FILES = 20_000;
const SESSIONS = 20;
const IDLE_MS = 30_000;

export default async function () {
  const boxes = [await createSandbox(), await createSandbox(), await createSandbox()];
  try {
    await diffStat(boxes[0]);
    await idleCost(boxes[1], boxes[2]);
  } finally {
    for (const box of boxes) await box.dispose();
  }
}

const fileName = (number) => `src/${number % 400}/file-${number}.ts`;

/** Each agent has committed 20 files, changed 20 more, moved one and added two. */
async function diffStat(box: Sandbox) {
  const files = Array.from({ length: FILES }, (_, number) => [fileName(number), lines(`line of ${number}`, 30)]);
  const repo = new Repository(box).write(Object.fromEntries(files));
  repo.git('config', 'gc.auto', '0');
  const base = repo.commit();
  const client = await box.connect();

  async function addAgent(name, first) {
    const { cwd } = await client.call('agent/create', { name, folder: repo.top, worktree: true, trust: true });
    const edits = (from) => Object.fromEntries(files.slice(from, from + 20).map(([file, text]) => [file, text + name]));
    const work = Repository.at(box, cwd);
    // Git reads again each file that was written in the same second as its index.
    await sleep(1100);
    work.commit(edits(first));
    const [moved, text] = files[first + 100];
    return work.write({ ...edits(first + 20), [moved]: null, 'moved.ts': text, 'new.ts': name, 'logo.png': PNG });
  }

  async function run(program, args, options = {}) {
    const { code, stdout, stderr } = await box.spawn(program, args, { input: '', ...options }).done;
    if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}: ${stderr}`);
    return stdout;
  }

  /** The least that git has to do: find the base, the target's news and the new files, and compare by way of a copy of the index. */
  function byHand(work, paths = []) {
    const index = path.resolve(work.top, work.git('rev-parse', '--git-path', 'index'));
    const copy = path.join(box.root, 'index');
    const git = (args, options = {}) => run('git', args, { cwd: work.top, ...options });
    return async () => {
      await git(['merge-base', 'HEAD', base, 'main']);
      await git(['rev-list', 'main', '^HEAD']);
      const added = await git(['ls-files', '-z', '--others', '--exclude-standard', '--', ...paths]);
      fs.copyFileSync(index, copy);
      const env = { GIT_INDEX_FILE: copy };
      const input = added.replace(/[^\0]+/g, `100644 ${base}\t$&`);
      await git(['update-index', '-z', '--index-info'], { env, input });
      await git(['diff-index', '--find-renames', '--stat', base, '--', ...paths], { env });
    };
  }

  async function compare(title, gitCommands, atMost) {
    const times = await race({
      hailtree: async () => {
        const { stdout, stderr } = await box.hailtree(['diff', 'first', '--stat']);
        if (!stdout.includes('logo.png')) throw new Error(`It printed: ${stdout}${stderr}`);
      },
      git: async () => {
        for (const commands of gitCommands) await commands();
      },
      node: () => run(process.execPath, ['-e', '']),
    });
    const detail = Object.entries(times).map(([name, ms]) => `${name} ${Math.round(ms)} ms`);
    report(title, times.hailtree / (times.git + times.node), 'x', { atMost, detail: detail.join(', ') });
  }

  const first = await addAgent('first', 0);
  await compare('diff --stat in 20,000 files / its git commands and Node', [byHand(first)], 1.5);
  const others = [await addAgent('second', 30), await addAgent('third', 1000)];
  const paths = (await client.call('changes/list', { target: 'first' })).files.map((file) => file.path);
  const forOverlap = others.map((other) => byHand(other, paths));
  await compare('the same with two more agents to check for overlap', [byHand(first), ...forOverlap], 1.5);
}

/** Two runners at once, with the same sessions. Only those of the first are in repositories. */
async function idleCost(withFigures: Sandbox, without: Sandbox) {
  const gitCalls = countGit(withFigures);
  for (const box of [withFigures, without]) {
    const folders = [1, 2, 3, 4, 5].map((number) => (box === without ? box.folder : box.repo).call(box, `p${number}`));
    for (let number = 0; number < SESSIONS; number++) {
      const cwd = folders[number % folders.length];
      const edit = editRecords(box.write(path.join(cwd, `file-${number % 10}`), 'edited\n'));
      stageSession(box, { cwd, records: [record.prompt('Edit it'), ...edit, record.answer('Done.')] });
    }
    const client = await box.connect();
    await client.call('session/watch');
    if (box === without) continue;
    await waitFor('all figures', async () => (await client.call('session/list')).every(({ changes }) => changes));
  }
  // V8 tidies up after the start for some seconds.
  await sleep(15_000);
  const before = gitCalls().length;
  const [on, off] = await Promise.all(
    [withFigures, without].map((box) => coreShare(box.runnerPid(), () => sleep(IDLE_MS))),
  );
  report(`git processes while nothing changes, ${SESSIONS} sessions`, gitCalls().length - before, '', { atMost: 0 });
  report("the runner's work meanwhile, with figures / outside git", on / off, 'x', {
    detail: `${on.toFixed(2)}% of a core against ${off.toFixed(2)}%`,
  });
}
