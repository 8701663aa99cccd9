import path from 'node:path';
import { isPrivateName } from '../../claude/private-name';

/** Takes the files whose names suggest secrets out of a patch, and names them. The rest stays byte for byte. */
export function withoutPrivateFiles(patch: Buffer): { bytes: Buffer; withheld: string[] } {
  const withheld = new Set<string>();
  // Latin-1 gives back every byte. No line of a file's own text starts like a heading, since each has a sign in front.
  const kept = patch
    .toString('latin1')
    .split(/(?<=\n)(?=diff --git )/)
    .filter((section) => {
      const secret = pathsOf(section).find((name) => isPrivateName(path.posix.basename(name)));
      if (secret) withheld.add(Buffer.from(secret, 'latin1').toString());
      return !secret;
    });
  return { bytes: Buffer.from(kept.join(''), 'latin1'), withheld: [...withheld] };
}

/** A heading names the path twice, with only a space between. A rename has a line for each of its paths. */
function pathsOf(section: string): string[] {
  const unquoted = (name: string): string => name.replace(/^"(.*)"$/s, '$1');
  const renamed = [...section.matchAll(/\nrename (?:from|to) ([^\n]*)/g)].map(([, name = '']) => unquoted(name));
  if (renamed.length > 0) return renamed;
  const both = section.slice('diff --git '.length, section.indexOf('\n'));
  return [unquoted(both.slice(0, Math.floor(both.length / 2))).slice('a/'.length)];
}
