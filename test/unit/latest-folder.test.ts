import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { projectDir } from '../../src/claude/config-dir';
import { followMove } from '../../src/claude/find-transcript';
import { latestFolder } from '../../src/claude/latest-folder';
import { useSandbox } from '../support/sandbox';
import { jsonLines, record, stageTranscript } from '../support/staged-session';

describe('a session that has moved', () => {
  const box = useSandbox();
  const at = (cwd) => record.prompt('go', { cwd });
  const moved = (relocatedCwd) => ({ type: 'relocated', relocatedCwd, cwd: undefined });
  const folderOf = (home, ...records) => latestFolder(stageTranscript(box, home, records).file);

  it("goes on where it was moved to last, and not where the shell's cd went", async () => {
    assert.equal(await folderOf('/a', at('/a'), at('/a/sub')), '/a');
    assert.equal(await folderOf('/b', at('/a'), moved('/b')), '/b');
    assert.equal(await folderOf('/a', at('/a'), moved('/b'), at('/b'), moved('/a'), at('/a/sub')), '/a');
  });

  it('goes by its records where the place of its file says nothing', async () => {
    assert.equal(await folderOf('/copy', at('/a'), at('/a/sub')), '/a');
    assert.equal(await folderOf('/copy', at('/a'), moved('/b'), at('/b/sub')), '/b');
    assert.equal(await folderOf('/copy', { type: 'summary', cwd: undefined }), undefined);
  });

  it("is found from its transcript's old place, and so are its subagents", () => {
    for (const name of ['moved.jsonl', 'moved/subagents/agent-1.jsonl']) {
      const [before, now] = ['/a', '/b'].map((cwd) => path.join(projectDir(box.configDir, cwd), name));
      box.write(now, jsonLines([at('/a')]));
      assert.equal(followMove(before), now);
      fs.rmSync(now);
      assert.equal(followMove(before), before);
    }
  });
});
