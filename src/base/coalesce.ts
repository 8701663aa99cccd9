/**
 * Wraps a refresh so that one runs and at most one waits. The promise that a call returns settles when a run that
 * began after the call has ended.
 */
export function coalesce<T>(task: () => Promise<T>): () => Promise<T> {
  let running: Promise<T> | undefined;
  let waiting: Promise<T> | undefined;

  const start = (): Promise<T> => {
    waiting = undefined;
    return (running = task().finally(() => (running = undefined)));
  };
  return () => waiting ?? (running ? (waiting = running.then(start, start)) : start());
}
