import path from 'node:path';
import type { CONFIG_METHODS } from '../api/config';
import { errorMessage, HailtreeError } from '../base/errors';
import { statOf } from '../base/small-files';
import { defaultConfigDirIn } from '../claude/account';
import { isSameFolder, readConfig, writeConfig } from '../sessions/config';
import { FolderWatcher } from '../sessions/folder-watcher';
import type { RunnerContext, Service } from './service';

export interface ConfigService extends Service<typeof CONFIG_METHODS> {
  /** For after a change, which the watcher would tell only later. */
  publish(): void;
}

/** Tells clients and services of config.json: at the start, and whenever a command or a person has changed it. */
export function configService(context: RunnerContext): ConfigService {
  const watcher = new FolderWatcher(publish);
  let published: string | undefined;

  function publish(): void {
    try {
      const config = readConfig(context.env);
      if (JSON.stringify(config) !== published) context.broadcast('config/changed', config);
      published = JSON.stringify(config);
    } catch (error) {
      // It may be half edited. What it said last stands.
      context.log.warn(errorMessage(error));
    }
  }

  const accounts = (): string[] => readConfig(context.env).accounts;

  function setAccounts(folders: string[]): string[] {
    writeConfig(context.env, 'accounts', folders);
    publish();
    return folders;
  }

  return {
    publish,
    handlers: {
      'account/list': accounts,
      'account/add': ({ folder }) => {
        checkAccount(folder);
        const known = accounts();
        return known.some((each) => isSameFolder(each, folder)) ? known : setAccounts([...known, path.resolve(folder)]);
      },
      'account/remove': ({ folder }) => {
        const others = accounts().filter((each) => !isSameFolder(each, folder));
        if (others.length < accounts().length) return setAccounts(others);
        const listed = others.length > 0 ? `The added ones are: ${others.join(', ')}.` : 'None has been added.';
        throw new HailtreeError('account-not-listed', `${folder} is not among the accounts that were added. ${listed}`);
      },
    },
    start: () => {
      watcher.update([], [context.paths.config]);
      publish();
    },
    dispose: () => watcher.dispose(),
  };
}

function checkAccount(folder: string): void {
  const stats = path.isAbsolute(folder) ? statOf(folder) : undefined;
  const refuse = (why: string): HailtreeError => new HailtreeError('bad-account', `${folder} ${why}`);
  if (!stats?.isDirectory()) {
    throw refuse(`${stats ? 'is not a folder' : 'does not exist'}. Name the account's CLAUDE_CONFIG_DIR.`);
  }
  const inner = defaultConfigDirIn(folder);
  if (inner) throw refuse(`holds a Claude config folder, but is none itself. Name ${inner}.`);
}
