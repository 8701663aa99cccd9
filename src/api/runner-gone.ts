import { errorCode } from '../base/errors';

/** Whether a call failed because its runner went away, so that it may or may not have been carried out. */
export function isRunnerGone(error: unknown): boolean {
  return errorCode(error) === 'runner-lost' || errorCode(error) === 'runner-closing';
}
