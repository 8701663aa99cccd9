import * as vscode from 'vscode';
import type { BridgeStatus } from '../../api/bridge';
import { Disposables } from '../../base/disposable';
import { errorCode, errorMessage } from '../../base/errors';
import {
  botPageUrl,
  cleanToken,
  DEVELOPER_PORTAL,
  type DiscordApplication,
  fetchApplication,
  inviteUrl,
} from '../../discord-app/application';
import { chooseProxy } from '../../discord-app/proxy';
import type { Host } from '../host';
import { inert } from '../inert';
import { pickOne } from '../quick-pick';
import { type BridgeSwitch, TOKEN_KEY } from './bridge-switch';
import { proxySettings } from './proxy-settings';

const TITLE = 'Set Up Discord';

interface Bot {
  token: string;
  application: DiscordApplication;
}

/** From nothing to a bot that is online. Run again, it does only what is still missing. */
export async function setUpDiscord(host: Host, bridge: BridgeSwitch): Promise<void> {
  host.requireTrust();
  bridge.isSettingUp = true;
  try {
    const bot = (await offerKnownBot(await bridge.token())) ?? (await askForToken());
    // Discord shows a token only once, so it is kept before anything else can go wrong.
    if (bot.token !== process.env.DISCORD_TOKEN?.trim()) await host.context.secrets.store(TOKEN_KEY, bot.token);
    else await host.context.secrets.delete(TOKEN_KEY);
    await requireIntent(bot);
    await setEnabled(true);
    await bridge.restart();
    const status = await connecting(host);
    void finish(bot.application, status);
  } finally {
    bridge.isSettingUp = false;
  }
}

export async function forgetToken(host: Host): Promise<void> {
  const detail = 'The bridge is turned off. To use this bot again, you reset its token on Discord.';
  if (!(await vscode.window.showWarningMessage('Forget the Discord bot token?', { modal: true, detail }, 'Forget')))
    return;
  await setEnabled(false);
  await host.context.secrets.delete(TOKEN_KEY);
}

async function offerKnownBot(stored: string | undefined): Promise<Bot | undefined> {
  if (!stored) return undefined;
  const bot = await check(stored).catch((error: unknown) => {
    if (errorCode(error) !== 'discord-bad-token') throw error;
    return undefined;
  });
  if (!bot) return undefined;
  const items = [{ label: `Go on with ${inert(bot.application.name)}`, bot }, { label: 'Use another bot' }];
  const picked = await pickOne(items, {
    title: TITLE,
    placeHolder: 'Hailtree has a token that works.',
  });
  if (!picked) throw new vscode.CancellationError();
  return picked.bot;
}

/** The box stays open until Discord has accepted the token, so that a mistake costs no second start. */
function askForToken(): Promise<Bot> {
  const box = vscode.window.createInputBox();
  box.title = TITLE;
  box.prompt = `Make a New Application in the [Developer Portal](${DEVELOPER_PORTAL}). On its Bot page, turn on Message Content Intent, press Reset Token, and paste the token here.`;
  box.placeholder = 'Bot token';
  box.password = true;
  box.ignoreFocusOut = true;
  box.buttons = [{ iconPath: new vscode.ThemeIcon('link-external'), tooltip: 'Open the Developer Portal' }];
  box.onDidTriggerButton(() => void open(DEVELOPER_PORTAL));
  box.onDidChangeValue(() => (box.validationMessage = undefined));
  box.show();
  return new Promise<Bot>((resolve, reject) => {
    box.onDidHide(() => reject(new vscode.CancellationError()));
    box.onDidAccept(() => {
      box.busy = true;
      void check(box.value)
        .then(resolve, (error: unknown) => (box.validationMessage = errorMessage(error)))
        .finally(() => (box.busy = false));
    });
  }).finally(() => box.dispose());
}

async function check(pasted: string): Promise<Bot> {
  const token = cleanToken(pasted);
  return { token, application: await applicationOf(token) };
}

function applicationOf(token: string): Promise<DiscordApplication> {
  return fetchApplication(token, process.env, chooseProxy(process.env, proxySettings()));
}

async function requireIntent({ token, application }: Bot): Promise<void> {
  for (let current = application; !current.readsMessages; current = await applicationOf(token)) {
    const detail = 'On its Bot page, under Privileged Gateway Intents, turn on Message Content Intent and save.';
    const choice = await vscode.window.showWarningMessage(
      'The bot may not read messages yet.',
      { modal: true, detail },
      'Open Bot Page',
      'Check Again',
    );
    if (!choice) throw new vscode.CancellationError();
    if (choice === 'Open Bot Page') await open(botPageUrl(application.id));
  }
}

/** Waits until the bridge is online, or has a reason why it is not. */
function connecting({ runner }: Host): Thenable<BridgeStatus> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: 'Connecting to Discord…',
    cancellable: true,
  };
  return vscode.window.withProgress(options, (_, cancellation) => {
    const listeners = new Disposables();
    return new Promise<BridgeStatus>((resolve, reject) => {
      const review = (status: BridgeStatus): void =>
        void ((status.state !== 'connecting' || status.problem) && resolve(status));
      listeners.add(runner.on('bridge/status', review));
      listeners.add(cancellation.onCancellationRequested(() => reject(new vscode.CancellationError())));
      runner.call('bridge/status').then(review, reject);
    }).finally(() => listeners.dispose());
  });
}

async function finish(
  { id, name }: DiscordApplication,
  { state, server, problem, problemCode }: BridgeStatus,
): Promise<void> {
  const { showInformationMessage, showWarningMessage } = vscode.window;
  const again = 'Open Invite Link';
  let choice: string | undefined;
  if (problemCode === 'discord-not-invited') {
    void open(inviteUrl(id));
    choice = await showInformationMessage(
      inert(`${name} is online. Add it to your server in the browser, then run /setup there.`),
      again,
    );
  } else if (problemCode === 'discord-not-set-up') {
    choice = await showInformationMessage(
      inert(`${name} is online. Run /setup in your Discord server to finish.`),
      again,
    );
  } else if (problem) {
    choice = await showWarningMessage(inert(problem), ...(state === 'online' ? [again] : []));
  } else if (state === 'online') {
    await showInformationMessage(inert(`${name} is online in ${server}.`));
  }
  if (choice) await open(inviteUrl(id));
}

function setEnabled(isEnabled: boolean): Thenable<void> {
  return vscode.workspace
    .getConfiguration('hailtree')
    .update('discord.enabled', isEnabled, vscode.ConfigurationTarget.Global);
}

/** A Uri would escape the `+` between the invitation's scopes. A space means the same and survives. */
function open(url: string): Thenable<boolean> {
  return vscode.env.openExternal(vscode.Uri.parse(url.replaceAll('+', '%20')));
}
