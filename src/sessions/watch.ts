import { coalesce } from '../base/coalesce';
import type { Disposable } from '../base/disposable';
import { describeSessions } from './describe';
import { FolderWatcher } from './folder-watcher';
import { type Scan, Scanner } from './scanner';
import type { LiveSession, SessionOptions } from './session';

/** Changes come in bursts, so a scan waits a little: longer when there is much to scan. */
const MIN_PAUSE_MS = 10;
const MAX_PAUSE_MS = 80;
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
  let reported: string | undefined;
  const report = ({ found, marks }: Scan): void => {
    const sessions = describeSessions(found, marks, options.quietMs);
    const current = JSON.stringify(sessions);
    if (current !== reported) listener(sessions);
    reported = current;
  };
  return watchScans(options, report, (error) => {
    // The next scan that succeeds is reported even if it finds nothing new.
    reported = undefined;
    onError(error);
  });
}

/** Scans at once, whenever a file has changed, and every few seconds. */
export function watchScans(
  options: SessionOptions,
  listener: (scan: Scan) => void,
  onError: (error: unknown) => void,
): Disposable {
  const scanner = new Scanner(options);
  const folders = new FolderWatcher(() => scanIn(pauseMs));
  let timer: NodeJS.Timeout | undefined;
  let dueAt = Infinity;
  let pauseMs = MIN_PAUSE_MS;
  let isDisposed = false;

  const refresh = coalesce(async () => {
    const scan = await scanner.scan();
    if (isDisposed) return;
    pauseMs = Math.min(MIN_PAUSE_MS + scan.found.length / 2, MAX_PAUSE_MS);
    if (scan.settlesInMs > 0) scanIn(scan.settlesInMs);
    // Whatever happened in a folder before its watch began would be missed.
    if (folders.update(scanner.foldersBehind(scan), [scanner.marksFile])) scanIn(pauseMs);
    listener(scan);
  });

  function scanIn(delayMs: number): void {
    if (isDisposed || dueAt <= performance.now() + delayMs) return;
    dueAt = performance.now() + delayMs;
    clearTimeout(timer);
    timer = setTimeout(() => {
      dueAt = Infinity;
      void refresh()
        .catch((error: unknown) => !isDisposed && onError(error))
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
