import * as vscode from 'vscode';
import type { Host } from '../host';
import { registerChanges } from './changes';
import { registerGoTo } from './go-to';
import { InView } from './in-view';
import { registerMarks } from './marks';
import { registerNewSession } from './new-session';
import { registerNotifications } from './notifications';
import { registerRowActions } from './row-actions';
import { reportWindow } from './window-report';

export function registerAttention(host: Host): void {
  const inView = new InView(host);
  reportWindow(host);
  registerGoTo(host, inView);
  registerMarks(host, inView);
  registerNotifications(host, inView);
  registerRowActions(host);
  registerChanges(host);
  registerNewSession(host);
  host.command('hailtree.openWalkthrough', () =>
    vscode.commands.executeCommand('workbench.action.openWalkthrough', `${host.context.extension.id}#start`),
  );
}
