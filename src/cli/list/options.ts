import { claudeConfigDir } from '../../claude/config-dir';
import type { SessionOptions } from '../../sessions/session';

export function sessionOptions(): SessionOptions {
  return { env: process.env, configDirs: [claudeConfigDir(process.env)] };
}
