import type { SessionOptions } from '../../sessions/session';
import { configDirs } from '../accounts';
import type { OutputOptions } from '../output';

export interface ListOptions extends OutputOptions {
  watch?: boolean;
  color: boolean;
}

export function sessionOptions(): SessionOptions {
  return { env: process.env, configDirs: configDirs() };
}
