import * as z from 'zod/mini';
import { place } from '../conversation/handles';
import { count, method, text } from './define';

/** How the editor gets at another machine's files. They fail with `file-not-found`, `file-failed` or `too-large`. */
export const FILE_METHODS = {
  'file/stat': method('use-files', { path: place }).answers(
    z.object({ isFolder: z.boolean(), bytes: count, modifiedMs: count }),
  ),
  'file/read': method('use-files', { path: place }).answers(z.object({ base64: text })),
  'file/write': method('use-files', { path: place, base64: text }).answers(),
  /** Those below a folder that git does not ignore, as relative paths with forward slashes. */
  'file/list': method('use-files', { folder: place }).answers(z.array(text)),
};
