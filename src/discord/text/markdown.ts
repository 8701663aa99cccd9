import { oneLine, plainText } from '../../conversation/safe-text';
import { isTableRule, readableTable } from './table';

export const FENCE = '```';

const ZERO_WIDTH_SPACE = '\u200b';
const OPENING_FENCE = /^(\s*)(`{3,}(?=[^`]*$)|~{3,})\s*([\w+#.-]{0,20})/;
const LINK = /<?(https?:\/\/(?:[^\s<>()]|\([^\s<>()]{0,200}\))*(?:[^\s<>().,;:!?'"*_~\]]|\([^\s<>()]{0,200}\)))>?/gi;

/**
 * A model's Markdown in the subset that Discord shows, with no mention and no link preview. In the result, three
 * backticks occur only as a fence on a line of its own, and every fence is closed.
 */
export function discordMarkdown(markdown: string): string {
  const lines = plainText(markdown).split('\n');
  const result: string[] = [];
  const takeUntil = (start: number, isEnd: (line: string) => boolean): string[] => {
    let end = start;
    while (end < lines.length && !isEnd(lines[end] ?? '')) end++;
    return lines.slice(start, end);
  };

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const [, indent = '', fence, language] = OPENING_FENCE.exec(line) ?? [];
    if (fence) {
      const code = takeUntil(index + 1, (each) => each.trim().startsWith(fence) && /^(`+|~+)$/.test(each.trim()));
      const outdented = code.map((each) => (each.startsWith(indent) ? each.slice(indent.length) : each));
      if (outdented.join('').trim()) result.push(codeBlock(outdented.join('\n'), language));
      index += code.length + 1;
    } else if (line.includes('|') && isTableRule(lines[index + 1] ?? '')) {
      const rows = takeUntil(index + 2, (each) => !each.includes('|'));
      const { text, isGrid } = readableTable(line, rows);
      result.push(isGrid ? codeBlock(text) : text.split('\n').map(proseLine).join('\n'));
      index += rows.length + 1;
    } else {
      result.push(proseLine(line));
    }
  }
  return result.join('\n');
}

/** Discord has no longer fence, so backticks inside are kept from closing this one. */
export function codeBlock(code: string, language = ''): string {
  return `${FENCE}${language}\n${breakFences(code)}\n${FENCE}`;
}

/** Untrusted text, such as a title or a branch, as one line in which no formatting, link or mention takes effect. */
export function literal(text: string, max = 100): string {
  return quiet(oneLine(text, max).replace(/[\\*_~`|[\]]|^[#>-]/g, '\\$&')).replaceAll('://', `:${ZERO_WIDTH_SPACE}//`);
}

export function inlineCode(text: string, max = 100): string {
  return `\`${oneLine(text, max).replaceAll('`', 'ˋ') || ' '}\``;
}

function proseLine(line: string): string {
  if (/^\s*([-*_])(\s*\1){2,}\s*$/.test(line.slice(0, 200)) && line.length <= 200) return '──────────';
  const shaped = line
    .replace(/^#{4,6} +(.*)$/, '**$1**')
    .replace(/^(\s*[-*+] )\[([ xX])\] /, (_, bullet: string, mark: string) => `${bullet}${mark === ' ' ? '☐' : '☑'} `);
  // The odd parts are inline code, which Discord shows as it is.
  const parts = breakFences(shaped).split(/(`[^`]+`)/);
  return parts.map((part, index) => (index % 2 === 1 ? part : prose(part))).join('');
}

function prose(text: string): string {
  return quiet(text)
    .replace(/!(?=\[[^\]]{0,200}\]\()/g, '')
    .replace(LINK, '<$1>')
    .replaceAll('||', '\\|\\|');
}

/** Every message also forbids mentions. This keeps them from even looking like one. */
function quiet(text: string): string {
  return text.replace(/@(?=everyone|here)|<(?=[@#])/g, `$&${ZERO_WIDTH_SPACE}`);
}

function breakFences(text: string): string {
  return text.replace(/``(?=`)/g, `$&${ZERO_WIDTH_SPACE}`);
}
