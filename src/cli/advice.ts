// The runner's refusals are shown in dialogs and on phones too, so they name no flag. The shell adds its own.
import { errorCode, errorMessage } from '../base/errors';

/** By command, and then by the refusal's code. */
const ADVICE: Record<string, Record<string, string>> = {
  reply: {
    'session-busy': 'Add --queue to send it when the turn has ended, or --now to send it into the turn.',
    'session-waiting': '`hailtree asks` shows what can be answered from here.',
    'terminal-unreachable': 'Or add --as-agent NAME to end it there and carry on as an agent.',
    'session-not-found': '`hailtree list --json` gives the ids.',
    'folder-not-trusted': 'Add --trust to agree.',
  },
};

export function explain(error: unknown, [command = '']: string[]): string {
  const advice = ADVICE[command]?.[errorCode(error) ?? ''];
  return advice ? `${errorMessage(error)}\n${advice}` : errorMessage(error);
}
