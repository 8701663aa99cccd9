import fs from 'node:fs';
import path from 'node:path';
import { errorCode, errorMessage, HailtreeError } from '../../base/errors';
import { detectEncoding, makePrivateFolder, type TextEncoding, writeFileAtomic } from '../../base/files';

export interface SettingsFile {
  path: string;
  /** With its byte order mark and line ends as they are. Undefined when there is no file. */
  text: string | undefined;
  encoding: TextEncoding;
}

export function readSettingsFile(configDir: string): SettingsFile {
  const file = path.join(configDir, 'settings.json');
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return { path: file, text: undefined, encoding: 'utf-8' };
    throw new HailtreeError('settings-unreadable', `${file} cannot be read: ${errorMessage(error)}.`);
  }
  const encoding = detectEncoding(bytes);
  const text = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes);
  if (!encode(text, encoding).equals(bytes)) {
    throw new HailtreeError('settings-unreadable', `${file} is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`);
  }
  return { path: file, text, encoding };
}

/** Changes the content and nothing else: links to the file, its owner and its mode stay. Undefined removes it. */
export function writeSettingsFile({ path: file, encoding }: SettingsFile, text: string | undefined): void {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (!stats) makePrivateFolder(path.dirname(file));
    else fs.accessSync(file, fs.constants.W_OK);

    if (text === undefined) fs.rmSync(fs.realpathSync(file));
    else if (stats && canBeReplaced(file, stats)) {
      writeFileAtomic(fs.realpathSync(file), encode(text, encoding), stats.mode & 0o7777);
    } else fs.writeFileSync(file, encode(text, encoding), { mode: 0o600 });
  } catch (cause) {
    throw new HailtreeError(
      'settings-not-writable',
      `${file} cannot be changed: ${errorMessage(cause)}. If another tool manages it, make the change there: \`hailtree hook install --dry-run\` shows the entry.`,
      { cause },
    );
  }
}

/** Replacing is the way that survives a crash, but it would part hard links and change the owner. */
function canBeReplaced(file: string, { nlink, uid, gid, dev }: fs.Stats): boolean {
  const folder = fs.statSync(path.dirname(fs.realpathSync(file)));
  const isOwn = uid === (process.getuid?.() ?? uid) && gid === (process.getgid?.() ?? gid);
  // A file on another device than its folder is mounted into a container.
  return nlink === 1 && isOwn && dev === folder.dev && (folder.mode & 0o200) !== 0;
}

function encode(text: string, encoding: TextEncoding): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  const bytes = Buffer.from(text, 'utf16le');
  return encoding === 'utf-16le' ? bytes : bytes.swap16();
}
