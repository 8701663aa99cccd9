import { listSessions } from '../../sessions/list';
import { printJson } from '../output';
import { sessionOptions } from './options';

export async function listAsJson(): Promise<void> {
  printJson(await listSessions(sessionOptions()));
}
