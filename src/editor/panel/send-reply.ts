import * as vscode from 'vscode';
import type { Delivery } from '../../api/terminal';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { machineOf } from '../../conversation/machines';
import { plainText } from '../../conversation/safe-text';
import { openPanel } from '../agents/conversation';
import { askName, withConsent } from '../agents/new-agent';
import type { Host } from '../host';

/** Replies to a session. There is no delivery if the user had an agent take the session over instead. */
export async function sendReply(
  host: Host,
  sessionId: string,
  text: string,
  when: 'now' | 'queue',
): Promise<Delivery | undefined> {
  const runner = await host.runner.connect();
  try {
    // An older runner keeps no queue, and replies to an idle session only.
    return await runner.call('terminal/reply', {
      sessionId,
      text,
      when: runner.announces('reply/list') ? when : undefined,
    });
  } catch (error) {
    const code = errorCode(error);
    if (code === 'session-not-found')
      throw new HailtreeError(code, 'Not sent: the session has ended. Resume it, and send this again.');
    if (code === 'terminal-unreachable' && (await continueAsAgent(host, sessionId, text, error))) return undefined;
    throw error;
  }
}

/** Offers that for a session that nothing reaches, and returns whether an agent has taken the reply. */
async function continueAsAgent(host: Host, sessionId: string, prompt: string, refusal: unknown): Promise<boolean> {
  const detail = `${plainText(errorMessage(refusal))}\n\nOr Hailtree ends it there, and an agent carries on with the whole conversation and your reply. Anything half typed in that terminal is lost.`;
  const question = 'Continue this session as an agent?';
  if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, 'End and Continue as Agent')))
    return false;
  host.requireTrust();
  const name = await askName(host, 'New Agent', '', machineOf(sessionId));
  const created =
    name &&
    (await withConsent(({ trust }) => host.runner.call('terminal/continue', { sessionId, name, prompt, trust })));
  if (created) await openPanel(created.agent);
  return Boolean(created);
}
