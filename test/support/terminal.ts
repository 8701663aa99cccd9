import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { isAlive } from './processes';
import { findProgram } from './project';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

/** Skips the surrounding `describe` where there is no tmux. */
export function needsTmux() {
  before(function () {
    if (findProgram('tmux')) return;
    if (process.env.CI && process.platform !== 'win32') throw new Error('Install tmux to run these tests.');
    this.skip();
  });
}

/** Starts a real interactive Claude Code in the sandbox's own tmux server, and waits for its prompt. */
export async function startClaude(box: Sandbox, { cwd = box.folder('project'), args = [], env = {} } = {}) {
  box.trust(cwd);
  const mode = args.includes('--permission-mode') ? [] : ['--permission-mode', 'default'];
  const pane = startPane(box, [env.CLAUDE_PATH ?? box.env.CLAUDE_PATH, ...mode, ...args], { cwd, env });
  box.expose(pane.pid);
  await pane.waitForText(/^\s*❯/m);
  return pane;
}

/** Runs any program on a terminal. The pane stays after the program has ended, so its last screen can be read. */
export function startPane(box: Sandbox, command: string[], { cwd = box.home, env = {}, columns = 130 } = {}) {
  const config = box.write('tmux/tmux.conf', 'set -g remain-on-exit on\nset -s escape-time 0\n');
  const variables = Object.entries({ ...box.env, ...env }).map(([name, value]) => `${name}=${value}`);
  const where = ['-d', '-x', String(columns), '-y', '40', '-c', cwd, '-P', '-F', '#{pid} #{pane_pid} #{pane_id}'];
  const created = tmux(box, ['-f', config, 'new-session', ...where, '/usr/bin/env', ...variables, ...command]);
  const [server, pid, id] = created.trim().split(' ');
  box.adopt(Number(server));
  return new Pane(box, id, Number(pid));
}

/** The sandbox's TMUX_TMPDIR makes the default server a private one. */
export function tmux(box: Sandbox, args: string[], input?: string) {
  return execFileSync('tmux', ['-u', ...args], { env: box.env, encoding: 'utf8', input });
}

export class Pane {
  constructor(
    private readonly box: Sandbox,
    readonly id: string,
    readonly pid: number,
  ) {}

  screen() {
    return tmux(this.box, ['capture-pane', '-p', '-t', this.id]);
  }

  async waitForText(text: string | RegExp) {
    const shows = (screen) => (typeof text === 'string' ? screen.includes(text) : text.test(screen));
    await waitFor(`the terminal to show ${text}`, () => shows(this.screen())).catch((error) => {
      throw new Error(`${error.message}\n${this.screen()}`);
    });
  }

  /** Presses keys by their tmux names: `Enter`, `Escape`, `C-c`. */
  keys(...names: string[]) {
    tmux(this.box, ['send-keys', '-t', this.id, ...names]);
  }

  type(text: string) {
    tmux(this.box, ['send-keys', '-t', this.id, '-l', '--', text]);
  }

  /** Sends Claude Code a prompt. It is pasted, since an Enter that follows fast typing is taken for a line break. */
  async submit(text: string) {
    const before = this.inputBox();
    tmux(this.box, ['load-buffer', '-b', this.id, '-'], text);
    tmux(this.box, ['paste-buffer', '-p', '-d', '-b', this.id, '-t', this.id]);
    const start = text.replace(/^!/, '').slice(0, 12).split('\n')[0].trim();
    const holdsText = () => this.inputBox().includes(start) || this.inputBox().includes('[Pasted text');
    await waitFor('the prompt to be pasted', () => this.inputBox() !== before && holdsText());
    await this.pressUntil('Enter', () => !holdsText() || !isAlive(this.pid));
  }

  /** Repeats a key until it has had its effect: the CLI ignores keys just after a paste, and in a new dialog. */
  async pressUntil(key: string, done: () => unknown) {
    let pressedAt = 0;
    await waitFor(`${key} to take effect`, async () => {
      if (pressedAt && (await done())) return true;
      if (Date.now() - pressedAt < 1500) return false;
      pressedAt = Date.now();
      this.keys(key);
    });
  }

  /** Claude Code's own registry entry for this process, if it is there and whole. */
  registry() {
    try {
      return JSON.parse(fs.readFileSync(path.join(this.box.configDir, 'sessions', `${this.pid}.json`), 'utf8'));
    } catch {
      return undefined;
    }
  }

  /** Waits for `idle`, `busy` or `waiting`, and returns the registry entry. */
  waitForStatus(status: string) {
    return waitFor(`the status ${status}`, () => {
      const entry = this.registry();
      return entry?.status === status && entry;
    }).catch((error) => {
      throw new Error(`${error.message}\n${this.screen()}`);
    });
  }

  /** What stands between the last two rules on the screen. */
  private inputBox() {
    const parts = this.screen().split(/^─{8,}.*$/m);
    return parts.length > 2 ? parts.at(-2) : '';
  }
}
