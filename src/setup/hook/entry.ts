import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { Paths } from '../../base/paths';
import { HOOK_EVENT } from '../../claude/hook-request';
import { launcherPath, shellQuote } from '../launchers';

/** Longer than an ask lives, so that Claude Code never has to end the hook. */
const TIMEOUT_SECONDS = 86_400;

/** The item of `hooks.PermissionRequest` that Hailtree adds to the user's settings. */
export function hookEntry(command: string): JsonObject {
  return { hooks: [{ type: 'command', command, timeout: TIMEOUT_SECONDS }] };
}

/**
 * Claude Code takes exit code 2 for a denial and shows other failures, so the command succeeds in silence whatever
 * has become of the launcher. On Windows too it is a POSIX shell, Git Bash, that runs it.
 */
export function hookCommand(paths: Paths, platform = process.platform): string {
  const launcher = launcherPath(paths, 'hailtree-hook', platform);
  const file = platform === 'win32' ? launcher.replaceAll('\\', '/') : launcher;
  return `${shellQuote(file)} 2>/dev/null || true`;
}

export function isHookCommand(command: unknown): boolean {
  return typeof command === 'string' && /[\\/]bin[\\/]hailtree-hook(\.cmd)?(['" ]|$)/.test(command);
}

/** The commands in parsed settings that lead to some Hailtree's hook. */
export function installedCommands(settings: JsonObject): string[] {
  return asArray(asObject(settings.hooks)?.[HOOK_EVENT])
    .flatMap((entry) => asArray(asObject(entry)?.hooks))
    .flatMap((hook) => asString(asObject(hook)?.command) ?? [])
    .filter(isHookCommand);
}
