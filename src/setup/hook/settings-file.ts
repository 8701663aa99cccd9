import path from 'node:path';
import { errorCode, errorMessage, HailtreeError, isHailtreeError } from '../../base/errors';
import { readIfThere, rewriteFile } from '../../base/rewrite';
import { decodeText, encodingOf } from '../../base/text';

export interface SettingsFile {
  path: string;
  /** Undefined when there is no file, as is `text`. */
  bytes: Buffer | undefined;
  /** With its byte order mark and line ends as they are. */
  text: string | undefined;
}

export function settingsPath(configDir: string): string {
  return path.join(configDir, 'settings.json');
}

export function readSettingsFile(configDir: string): SettingsFile {
  const file = settingsPath(configDir);
  try {
    const bytes = readIfThere(file);
    return { path: file, bytes, text: bytes && decodeText(bytes, file, { keepMark: true }) };
  } catch (error) {
    const message = isHailtreeError(error) ? error.message : `${file} cannot be read: ${errorMessage(error)}.`;
    throw new HailtreeError('settings-unreadable', message);
  }
}

/** Gives the file the text that `plan` works out, in the encoding that it has. Undefined text removes it. */
export function changeSettingsFile(
  configDir: string,
  plan: () => { file: SettingsFile; text: string | undefined } | undefined,
): boolean {
  try {
    return rewriteFile(settingsPath(configDir), () => {
      const { file, text } = plan() ?? {};
      if (!file) return undefined;
      return { from: file.bytes, to: text === undefined ? undefined : encode(text, file), blank: encode(' ', file) };
    });
  } catch (cause) {
    if (isHailtreeError(cause)) throw cause;
    const fix = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(errorCode(cause) ?? '')
      ? 'It is as it was. Free some space and try again.'
      : 'If another tool manages it, make the change there.';
    const message = `${settingsPath(configDir)} cannot be changed: ${errorMessage(cause)}. ${fix}`;
    throw new HailtreeError('settings-not-writable', message, { cause });
  }
}

function encode(text: string, { bytes }: SettingsFile): Buffer {
  const encoding = bytes ? encodingOf(bytes) : 'utf-8';
  if (encoding === 'utf-8') return Buffer.from(text);
  const wide = Buffer.from(text, 'utf16le');
  return encoding === 'utf-16le' ? wide : wide.swap16();
}
