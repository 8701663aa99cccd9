import { errorMessage } from '../../base/errors';
import { installAutostart, planInstall } from '../../setup/autostart/install';
import { isInstalled, loginItem } from '../../setup/autostart/status';
import { describeChanges, INSTALLED, notesOn, WHY_AUTOSTART } from '../../setup/autostart/words';
import { confirm, ownKeyboard } from '../agents/questions';
import { chosenMachine, hint } from '../machine';
import { warn } from '../output';

const HINT = '`hailtree autostart install` starts it at login.';

/** For after a first schedule, which stands whatever happens here. So it never throws, and writes only to stderr. */
export async function offerAutostart(): Promise<void> {
  if (chosenMachine()) return warn(hint(`${WHY_AUTOSTART} ${HINT}`));
  const { env } = process;
  const item = loginItem(env);
  if (isInstalled(item)) return;
  const keyboard = ownKeyboard();
  if (!keyboard) return warn(`${WHY_AUTOSTART} ${HINT}`);
  warn(WHY_AUTOSTART);
  try {
    warn(`\n${describeChanges(await planInstall(item), env)}\n`);
    if (!(await confirm(keyboard, 'Start the runner at login?'))) return warn(`If you change your mind, ${HINT}`);
    await installAutostart(item, env);
    warn(`${INSTALLED}\n${notesOn(item)}`);
  } catch (error) {
    warn(errorMessage(error));
  }
}
