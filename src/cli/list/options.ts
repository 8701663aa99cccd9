import { claudeConfigDir } from '../../claude/config-dir';
import type { SessionOptions } from '../../sessions/session';
import type { OutputOptions } from '../output';

export interface ListOptions extends OutputOptions {
  watch?: boolean;
  color: boolean;
}

export function sessionOptions(): SessionOptions {
  return { env: process.env, configDirs: [claudeConfigDir(process.env)] };
}
