import { coalesce } from '../base/coalesce';
import { errorMessage } from '../base/errors';
import { claudeConfigDir } from '../claude/config-dir';
import { HistoryClient } from '../history/client';
import type { RunnerContext, Service } from './service';

/** Claude Code keeps a transcript for a day at the least. */
const KEEP_MS = 3_600_000;

/** Fills the archive, if it is on: at the start, for each account that a client brings, and then by the hour. */
export function archiveService(context: RunnerContext): Omit<Service, 'handlers'> {
  const { env, log, bundles } = context;
  const configDirs = new Set([claudeConfigDir(env)]);
  let added: string[] = [];
  const history = new HistoryClient(() => ({ env, configDirs: [...configDirs] }), bundles);
  let isOn = false;
  let timer: NodeJS.Timeout | undefined;

  const keep = coalesce(async () => {
    clearTimeout(timer);
    if (!isOn) return;
    await history.call('keep').catch((error: unknown) => isOn && log.warn(errorMessage(error)));
    history.dispose();
    if (isOn) timer = setTimeout(() => void keep(), KEEP_MS);
  });

  function add(folders: string[]): boolean {
    const { size } = configDirs;
    for (const folder of folders) configDirs.add(folder);
    return configDirs.size > size;
  }

  context.on('config/changed', ({ archive, accounts }) => {
    isOn = archive;
    // An account that was removed is kept no longer, though a client has brought it before.
    for (const folder of added) configDirs.delete(folder);
    add([claudeConfigDir(env), ...(added = accounts)]);
    void keep();
  });
  context.onDidConnect((peer) => add(peer.configDirs) && void keep());

  return {
    dispose: () => {
      isOn = false;
      clearTimeout(timer);
      history.dispose();
    },
  };
}
