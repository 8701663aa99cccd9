import path from 'node:path';
import { type Environment, userHome } from '../../base/paths';
import { namesIn, readSmallFile } from '../../base/small-files';

/** The names in the user's ssh configuration, to suggest them. Patterns are left out. */
export function configuredHosts(env: Environment): string[] {
  const folder = path.join(userHome(env), '.ssh');
  const read = new Set<string>();

  function hostsIn(file: string): string[] {
    if (read.has(file)) return [];
    read.add(file);
    return [...(readSmallFile(file) ?? '').matchAll(/^\s*(host|include)[ \t=]+([^#\r\n]*)/gim)].flatMap(
      ([, keyword, rest]) => {
        const words = [...(rest ?? '').matchAll(/"([^"]*)"|\S+/g)].map(([word, inner]) => inner ?? word);
        if (keyword?.toLowerCase() === 'host') return words.filter((word) => !/[*?!]/.test(word));
        const patterns = words.map((word) => path.resolve(folder, word.replace(/^~(?=[\\/])/, userHome(env))));
        return patterns.flatMap(filesLike).flatMap(hostsIn);
      },
    );
  }

  return [...new Set(hostsIn(path.join(folder, 'config')))];
}

/** A `*` counts in the file's own name only, as in `config.d/*.conf`. */
function filesLike(pattern: string): string[] {
  const [start = '', end] = path.basename(pattern).split('*');
  if (end === undefined) return [pattern];
  const names = namesIn(path.dirname(pattern)).filter((name) => name.startsWith(start) && name.endsWith(end));
  return names.sort().map((name) => path.join(path.dirname(pattern), name));
}
