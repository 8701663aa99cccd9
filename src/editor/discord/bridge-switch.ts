import * as vscode from 'vscode';
import type { BridgeRequest, BridgeStatus } from '../../api/bridge';
import { coalesce } from '../../base/coalesce';
import { errorCode, errorMessage } from '../../base/errors';
import type { Host } from '../host';
import { inert } from '../inert';
import { onDidChangeSettings, setting } from '../settings';
import { PROXY_SETTINGS, proxySettings } from './proxy-settings';

export const TOKEN_KEY = 'discord.token';

/** The status bar shows every problem. These also get a notification, since they do not pass by themselves. */
const NOTIFIED = ['discord-missing-permission', 'discord-no-access', 'discord-no-commands', 'discord-token-shared'];

/** Tells the runner whether this window wants the bridge, and tells the user when it needs them. */
export class BridgeSwitch {
  /** Set Up Discord says the same things in its own way. */
  isSettingUp = false;

  private readonly sync = coalesce(() => this.tellRunner());
  private shouldRetry = false;
  private lastWarning: string | undefined;

  constructor(private readonly host: Host) {
    const { runner, context } = host;
    const sync = (): void => host.background('Switching the Discord bridge', this.sync());
    runner.onDidConnect(sync);
    runner.on('bridge/status', (status) => this.review(status));
    host.own(onDidChangeSettings(['discord'], sync));
    host.own(
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (PROXY_SETTINGS.some((name) => change.affectsConfiguration(name))) sync();
      }),
    );
    host.own(context.secrets.onDidChange(({ key }) => key === TOKEN_KEY && sync()));
    host.own(vscode.workspace.onDidGrantWorkspaceTrust(sync));
  }

  async token(): Promise<string | undefined> {
    return (await this.host.context.secrets.get(TOKEN_KEY)) ?? (process.env.DISCORD_TOKEN?.trim() || undefined);
  }

  /** Starts the bridge even if it failed before. */
  async restart(): Promise<void> {
    await this.host.runner.call('runner/status');
    this.shouldRetry = true;
    await this.sync();
  }

  private async tellRunner(): Promise<void> {
    const runner = this.host.runner.current;
    if (!runner) return;
    if (setting<unknown>('discord.enabled', false) !== true) {
      this.lastWarning = undefined;
      return void (await runner.call('bridge/stop'));
    }
    // The bridge starts agents. A window in Restricted Mode leaves it to the others.
    if (!vscode.workspace.isTrusted) return;
    const retry = this.shouldRetry;
    this.shouldRetry = false;
    try {
      const token = await this.token();
      if (token) return this.review(await runner.call('bridge/start', { token, retry, ...readSettings() }));
      this.warn('Discord is turned on, but Hailtree has no bot token.');
    } catch (error) {
      if (errorCode(error)?.startsWith('runner-')) throw error;
      this.warn(errorMessage(error));
    }
    // Going on with earlier settings could obey someone who has just been taken off the list.
    await runner.call('bridge/stop');
  }

  private review({ state, problem, problemCode }: BridgeStatus): void {
    if (problem && !this.isSettingUp && (state === 'failed' || NOTIFIED.includes(problemCode ?? '')))
      this.warn(problem, problemCode === 'discord-bad-proxy' ? 'http.proxy' : undefined);
  }

  /** Once, and only in the window that the user looks at. */
  private warn(message: string, settings = 'hailtree.discord'): void {
    if (message === this.lastWarning) return;
    this.lastWarning = message;
    this.host.log.warn(`Discord: ${message}`);
    if (!vscode.window.state.focused) return;
    void vscode.window.showWarningMessage(inert(message), 'Set Up Discord', 'Open Settings').then((choice) => {
      if (choice === 'Set Up Discord') return vscode.commands.executeCommand('hailtree.setUpDiscord');
      return choice && vscode.commands.executeCommand('workbench.action.openSettings', settings);
    });
  }
}

/** VS Code hands over whatever settings.json holds. Only a true `true` shares anything. */
function readSettings(): Omit<BridgeRequest, 'token'> {
  const value = (name: string): unknown => setting<unknown>(`discord.${name}`, undefined);
  const seconds = (name: string): number | undefined => {
    const number = value(name);
    return typeof number === 'number' && number >= 0 ? number : undefined;
  };
  const machineName = value('machineName');
  return {
    proxy: proxySettings(),
    shareSessions: value('shareSessions') === true,
    keepRunning: value('keepRunning') === true,
    // An id without quotes has lost its last digits, and would name somebody else.
    allowedUsers: [value('allowedUsers') ?? []]
      .flat()
      .map((id) => (typeof id === 'string' ? id.trim() : `${JSON.stringify(id)} without quotes`)),
    awayAfterSeconds: seconds('awayAfterSeconds'),
    alertAfterSeconds: seconds('alertAfterSeconds'),
    machineName: typeof machineName === 'string' ? machineName : undefined,
  };
}
