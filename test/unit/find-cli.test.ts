import assert from 'node:assert/strict';
import path from 'node:path';
import { cliEnvironment } from '../../src/claude/environment';
import { findCli, usualPlaces, withNodeOnPath } from '../../src/claude/find-cli';
import { useSandbox } from '../support/sandbox';

const SUFFIX = process.platform === 'win32' ? '.exe' : '';

describe('finding Claude Code', () => {
  const box = useSandbox({ each: true });
  const desktop = () => ({ HOME: box.home, USERPROFILE: box.home, PATH: box.folder('empty') });
  // The machine's own folders are among the usual places, and no test may look there.
  const places = () => usualPlaces(desktop(), 'linux').filter((folder) => folder.startsWith(box.root));

  it("finds the newest of nvm's, and its Node, for an editor that was started from the desktop", () => {
    box.program(`home/.nvm/versions/node/v9.0.0/bin/claude${SUFFIX}`);
    const cli = box.program(`home/.nvm/versions/node/v22.1.0/bin/claude${SUFFIX}`);
    box.program(`home/.nvm/versions/node/v22.1.0/bin/node${SUFFIX}`);
    assert.equal(findCli(desktop(), places), cli);
    assert.ok(withNodeOnPath(desktop(), cli, places).PATH.endsWith(path.delimiter + path.dirname(cli)));
  });

  it('takes a path with ~, spaces, quotes or other scripts, or the folder of the program', () => {
    const cli = box.program(`home/my 工具/claude${SUFFIX}`);
    for (const CLAUDE_PATH of ['~/my 工具/claude', `"${cli}"`, ` ${path.dirname(cli)} `]) {
      assert.equal(findCli({ ...desktop(), CLAUDE_PATH }, places), cli);
    }
  });

  it('names the setting and the variable when there is none, and takes none from a relative PATH', () => {
    const folder = path.dirname(box.program(`project/claude${SUFFIX}`));
    const env = { ...desktop(), PATH: process.platform === 'win32' ? '.' : path.relative(process.cwd(), folder) };
    assert.throws(() => findCli(env, places), { code: 'cli-not-found', message: /hailtree\.claudePath.*CLAUDE_PATH/ });
  });

  it("goes past npm's claude.cmd to the program behind it, if there is one", () => {
    const env = { ...desktop(), CLAUDE_PATH: box.program('npm/claude.cmd') };
    assert.equal(findCli(env, places), env.CLAUDE_PATH);
    const behind = box.program('npm/node_modules/@anthropic-ai/claude-code/bin/claude.exe');
    assert.equal(findCli(env, places), behind);
  });

  it("hands it neither Hailtree's secrets nor the marks of another session", () => {
    const PATH = path.dirname(box.program(`tools/node${SUFFIX}`));
    const marks = { CLAUDECODE: '1', CLAUDE_CODE_ENTRYPOINT: 'cli', ELECTRON_RUN_AS_NODE: '1', Discord_Token: 'x' };
    assert.deepEqual(cliEnvironment({ PATH, EDITOR: 'vi', ...marks }, box.env.CLAUDE_PATH), { PATH, EDITOR: 'vi' });
  });
});
