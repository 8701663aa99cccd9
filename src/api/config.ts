import type { Config } from '../sessions/config';
import { method, text } from './define';

/** Folders are absolute. Each method returns the accounts in config.json, which clients show beside their own. */
export const CONFIG_METHODS = {
  'account/list': method('read-sessions').returns<string[]>(),
  'account/add': method('choose-accounts', { folder: text }).returns<string[]>(),
  'account/remove': method('choose-accounts', { folder: text }).returns<string[]>(),
};

export interface ConfigEvents {
  /** config.json has changed, by a method or in an editor. */
  'config/changed': Config;
}
