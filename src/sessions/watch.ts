import { coalesce } from '../base/coalesce';
import type { Disposable } from '../base/disposable';
import { FolderWatcher } from './folder-watcher';
import { Scanner } from './scanner';
import type { LiveSession, SessionOptions } from './session';

/** Changes come in bursts, and between two chained turns the registry says `idle` for some 20 ms. */
const SETTLE_MS = 30;
/** For what no file announces: a process that was killed or has no registry entry, a new branch, the quiet time. */
const SWEEP_MS = 3000;
const UNWATCHED_SWEEP_MS = 1000;

/**
 * Calls `listener` with the live sessions, most urgent first: once at the start, and then whenever they differ. After
 * a scan that fails, `onError` is called and watching goes on.
 */
export function watchSessions(
  options: SessionOptions,
  listener: (sessions: LiveSession[]) => void,
  onError: (error: unknown) => void = () => undefined,
): Disposable {
  const scanner = new Scanner(options);
  const folders = new FolderWatcher(() => scanIn(SETTLE_MS));
  let timer: NodeJS.Timeout | undefined;
  let dueAt = Infinity;
  let reported: string | undefined;
  let isDisposed = false;

  const refresh = coalesce(async () => {
    const scan = await scanner.scan();
    if (isDisposed) return;
    // Whatever happened in a folder before its watch began would be missed.
    if (folders.update(scanner.foldersBehind(scan), [scanner.marksFile])) scanIn(SETTLE_MS);
    const current = JSON.stringify(scan.sessions);
    if (current === reported) return;
    reported = current;
    listener(scan.sessions);
  });

  function scanIn(delayMs: number): void {
    if (isDisposed || dueAt <= performance.now() + delayMs) return;
    dueAt = performance.now() + delayMs;
    clearTimeout(timer);
    timer = setTimeout(() => {
      dueAt = Infinity;
      void refresh()
        .catch((error: unknown) => {
          // The next scan that succeeds is reported even if it finds nothing new.
          reported = undefined;
          if (!isDisposed) onError(error);
        })
        .finally(() => scanIn(folders.isComplete ? SWEEP_MS : UNWATCHED_SWEEP_MS));
    }, delayMs);
  }

  scanIn(0);
  return {
    dispose() {
      isDisposed = true;
      clearTimeout(timer);
      folders.dispose();
    },
  };
}
