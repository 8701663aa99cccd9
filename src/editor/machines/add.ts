import * as vscode from 'vscode';
import type { Params } from '../../api/methods';
import { errorCode, errorMessage, isHailtreeError } from '../../base/errors';
import { plainText } from '../../conversation/safe-text';
import { configuredHosts } from '../../setup/ssh/hosts';
import type { Host } from '../host';
import { inert } from '../inert';
import { pickOne } from '../quick-pick';
import { INSTALL } from '../terminal/hook';

const TITLE = 'Add Machine';
const [RETRY, GIVE_PATH, RENAME] = ['Try Again', "Give Hailtree's Path…", 'Choose a Name…'];

type Request = Params<'machine/add'>;

/** Asks where to connect. After a refusal, the user can mend its cause and go on from there. */
export async function addMachine(host: Host): Promise<void> {
  const name = await askDestination(host);
  let request: Request | undefined = name ? { name } : undefined;
  while (request) {
    const wanted = request;
    const progress = { location: vscode.ProgressLocation.Notification, title: inert(`Connecting to ${name}`) };
    try {
      const machine = await vscode.window.withProgress(progress, () => host.runner.call('machine/add', wanted));
      const hook = machine.hasHook
        ? ''
        : ' With the hook, the prompts of its terminal sessions can be answered here too.';
      const choice = await vscode.window.showInformationMessage(
        `${machine.name} is added.${hook}`,
        ...(hook ? [INSTALL] : []),
      );
      return void (choice && (await vscode.commands.executeCommand('hailtree.installHook', { machine })));
    } catch (error) {
      if (!isHailtreeError(error)) throw error;
      request = await mend(wanted, error);
    }
  }
}

async function askDestination(host: Host): Promise<string | undefined> {
  const added = host.machines.value.map(({ ssh }) => ssh);
  const known = configuredHosts(process.env).filter((name) => !added.includes(name));
  const items = [
    ...known.map((name) => ({ name, label: inert(name), iconPath: new vscode.ThemeIcon('vm') })),
    { name: undefined, label: 'Another destination…', iconPath: new vscode.ThemeIcon('add'), alwaysShow: true },
  ];
  const picked =
    known.length > 0
      ? await pickOne(items, { title: TITLE, placeHolder: 'A host from your ssh configuration' })
      : items[0];
  return picked && (picked.name ?? ask('Where ssh connects to. It has to work without a password.', 'user@host'));
}

async function mend(request: Request, refusal: Error): Promise<Request | undefined> {
  const detail = plainText(errorMessage(refusal));
  const ways =
    errorCode(refusal) === 'machine-unreachable'
      ? [RETRY, ...(/Hailtree is /.test(detail) ? [GIVE_PATH] : [])]
      : /name/.test(detail)
        ? [RENAME]
        : [];
  const choice = await vscode.window.showErrorMessage('The machine was not added.', { modal: true, detail }, ...ways);
  if (choice === GIVE_PATH) {
    const command = await ask('What `command -v hailtree` prints there', '~/.local/bin/hailtree');
    return command ? { ...request, command } : undefined;
  }
  if (choice !== RENAME) return choice ? request : undefined;
  const name = await ask('A name for the machine', 'devbox');
  return name ? { ...request, name, ssh: request.ssh ?? request.name } : undefined;
}

async function ask(prompt: string, placeHolder: string): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ title: TITLE, prompt, placeHolder, ignoreFocusOut: true }))?.trim();
}
