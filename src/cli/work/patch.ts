import { styleText } from 'node:util';
import { revealInvisible } from '../../conversation/safe-text';

const BINARY = /^GIT binary patch\n[^]*?(?=^diff --git |(?![^]))/gm;
const HUNK_STYLES: Record<string, 'green' | 'red' | 'cyan'> = { '+': 'green', '-': 'red', '@': 'cyan' };

/** A patch for a terminal. What a terminal would act on or hide is spelt out, since a reviewer has to see it. */
export function readablePatch(patch: string, hasColors: boolean): string {
  const text = revealInvisible(patch.replace(BINARY, 'Binary file\n').replaceAll('\r\n', '␍\n'));
  if (!hasColors) return text;
  let isInHeader = true;
  return text.replace(/^.+$/gm, (line) => {
    isInHeader = line.startsWith('diff --git ') || (isInHeader && !line.startsWith('@@'));
    const style = isInHeader ? 'bold' : HUNK_STYLES[line.charAt(0)];
    return style ? styleText(style, line, { validateStream: false }) : line;
  });
}
