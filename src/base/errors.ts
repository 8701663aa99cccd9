/** A failure that the user can act on. Its message names the cause and the fix, and is shown as it is. */
export class HailtreeError extends Error {
  override readonly name = 'HailtreeError';

  /** `code` is kebab-case and stable: it crosses the runner's API. The code `usage` makes the command exit with 2. */
  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Goes by name, since every bundle has its own copy of the class. */
export function isHailtreeError(error: unknown): error is HailtreeError {
  return error instanceof Error && error.name === 'HailtreeError';
}

/** The code of a HailtreeError or of a system error (`ENOENT`). */
export function errorCode(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
