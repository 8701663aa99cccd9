import type { Environment } from '../../base/paths';
import { autostartStatus, loginItem } from '../autostart/status';
import type { Finding } from './finding';

/** Autostart is optional, so only an item that is installed and broken is worth a line. */
export function checkAutostart(env: Environment): Finding[] {
  const { problem } = autostartStatus(loginItem(env));
  return problem ? [{ check: 'autostart', status: 'warning', code: 'autostart-broken', message: problem }] : [];
}
