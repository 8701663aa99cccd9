import path from 'node:path';
import { errorCode, errorMessage, HailtreeError, isHailtreeError } from '../base/errors';
import type { RunnerContext } from './service';

/** Turns whatever was thrown into an error for the user. What nobody foresaw is logged with its stack. */
export function explainFailure(
  during: string,
  error: unknown,
  { log, paths }: Pick<RunnerContext, 'log' | 'paths'>,
): HailtreeError {
  if (isHailtreeError(error)) return error;
  log.error(`${during} failed: ${(error instanceof Error && error.stack) || errorMessage(error)}`);
  const noRoom = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(errorCode(error) ?? '');
  if (noRoom || /disk is full|disk I\/O error/.test(errorMessage(error))) {
    return new HailtreeError(
      'disk-full',
      `Hailtree cannot write to ${paths.home}: the disk is full or failing. Free some space and try again.`,
    );
  }
  const logFile = path.join(paths.logs, 'runner.log');
  return new HailtreeError('internal', `${during} failed: ${errorMessage(error)}. The details are in ${logFile}.`);
}
