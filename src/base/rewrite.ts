// Changes a file that belongs to the user, who may be saving it at the same moment.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from './errors';
import { makePrivateFolder, writeFileAtomic } from './files';

const MAX_ATTEMPTS = 10;

export interface Rewrite {
  /** What the change was worked out from. Undefined stands for no file, here and in `to`. */
  from: Buffer | undefined;
  to: Buffer | undefined;
  /** White space in the file's encoding. */
  blank?: Buffer;
}

/**
 * Writes what `plan` gives, and plans anew if the file has changed meanwhile. Links to the file, its owner and its
 * mode stay. Returns false if there was nothing to do.
 */
export function rewriteFile(file: string, plan: () => Rewrite | undefined): boolean {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const rewrite = plan();
    if (!rewrite) return false;
    if (tryRewrite(file, rewrite)) return true;
  }
  throw new Error('another program keeps changing it');
}

export function readIfThere(file: string): Buffer | undefined {
  try {
    return fs.readFileSync(file);
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    throw error;
  }
}

function tryRewrite(file: string, { from, to, blank = Buffer.from(' ') }: Rewrite): boolean {
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats || !from) return !stats && !from && (!to || create(file, to));
  fs.accessSync(file, fs.constants.W_OK);
  const real = fs.realpathSync(file);
  const isUnchanged = (): boolean => readIfThere(file)?.equals(from) === true;
  if (to && canBeReplaced(real, stats)) {
    return writeFileAtomic(real, to, stats.mode & 0o7777, { flush: true, onlyIf: isUnchanged });
  }
  if (!isUnchanged()) return false;
  if (to) overwrite(real, from, to, blank);
  else fs.rmSync(real);
  return true;
}

/** The file may be a link to one that is still to be made, and that link stays. */
function create(file: string, content: Buffer): boolean {
  makePrivateFolder(path.dirname(file));
  const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
  const target = isLink ? path.resolve(fs.realpathSync(path.dirname(file)), fs.readlinkSync(file)) : file;
  return writeFileAtomic(target, content, 0o600, { flush: true, onlyIf: () => !fs.existsSync(file) });
}

/** Replacing is the way that survives a crash, but it would part hard links and change the owner. */
function canBeReplaced(file: string, { nlink, uid, gid, dev }: fs.Stats): boolean {
  const folder = fs.statSync(path.dirname(file));
  const isOwn = uid === (process.getuid?.() ?? uid) && gid === (process.getgid?.() ?? gid);
  // A file on another device than its folder is mounted into a container.
  return nlink === 1 && isOwn && dev === folder.dev && (folder.mode & 0o200) !== 0;
}

/** The room is claimed first, with white space, so that a full disk is met before any of the content has changed. */
function overwrite(file: string, from: Buffer, to: Buffer, blank: Buffer): void {
  const padded = (bytes: Buffer): Buffer =>
    Buffer.concat([bytes, Buffer.alloc(Math.max(from.length, to.length) - bytes.length, blank)]);
  try {
    fs.appendFileSync(file, padded(from).subarray(from.length));
  } catch (error) {
    fs.truncateSync(file, from.length);
    throw error;
  }
  fs.writeFileSync(file, padded(to), { flag: 'r+' });
  fs.truncateSync(file, to.length);
}
