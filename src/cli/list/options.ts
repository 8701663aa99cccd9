import type { SessionOptions } from '../../sessions/session';
import { configDirs } from '../accounts';
import type { AllOptions } from '../output';

export interface ListOptions extends AllOptions {
  watch?: boolean;
  color: boolean;
}

export function sessionOptions(): SessionOptions {
  return { env: process.env, configDirs: configDirs() };
}
