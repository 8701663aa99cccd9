import MarkdownIt, { type Token } from 'markdown-it';
import { plainText } from '../../conversation/safe-text';
import { type FileReference, parseFileReference, splitLocation } from './file-reference';
import { escapeHtml, highlight } from './highlight';

/** Markdown as HTML, one string for each top-level block. */
export interface Rendering {
  blocks: string[];
  /** The start of the text that no later text can change, and the number of its blocks. */
  settledText: string;
  settledBlocks: number;
}

/**
 * Renders untrusted Markdown. It yields no markup of the text's own, loads nothing, and links only to the web, to mail
 * and to files. Given the rendering of a shorter start of the same text, it parses only the end.
 */
export function renderMarkdown(untrusted: string, before?: Rendering): Rendering {
  const kept = before && untrusted.startsWith(before.settledText) ? before : NOTHING;
  const tail = untrusted.slice(kept.settledText.length);
  // Cleaning keeps the lines, so line numbers hold for the raw text too.
  const groups = topLevelBlocks(markdown.parse(plainText(tail), {}));
  const blocks = groups.map((tokens) => markdown.renderer.render(tokens, markdown.options, {}));
  // The last block may still turn out to continue the one before it, as "1" does when it becomes "1. item".
  const settled = Math.max(0, groups.length - 2);
  const openLine = groups[settled]?.[0]?.map?.[0] ?? 0;
  const settledLines = tail.split('\n', openLine).map((line) => `${line}\n`);
  return {
    blocks: [...kept.blocks.slice(0, kept.settledBlocks), ...blocks],
    settledText: kept.settledText + settledLines.join(''),
    settledBlocks: kept.settledBlocks + settled,
  };
}

const NOTHING: Rendering = { blocks: [], settledText: '', settledBlocks: 0 };
const WEB_LINK = /^(?:https?:\/\/|mailto:)/i;
const LONGEST_UNWRAPPED_CELL = 24;
const COPY_BUTTON =
  '<button class="icon-button" data-copy title="Copy code" aria-label="Copy code"><span class="codicon codicon-copy" aria-hidden="true"></span></button>';

// A link definition would be text that nobody sees, and an entity could smuggle in a control character.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true }).disable(['reference', 'entity']);
// File names such as `main.py` and `README.md` end like domains.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// An address is shown as it was written. Decoding it could bring back what cleaning removed.
markdown.normalizeLinkText = (url) => url;
markdown.validateLink = (url) => WEB_LINK.test(url) || linkedFile(url) !== undefined;

const { rules } = markdown.renderer;
rules.fence = rules.code_block = (tokens, index) => {
  const { content = '', info = '' } = tokens[index] ?? {};
  const code = highlight(content.replace(/\n$/, ''), info.trim().split(/[\s:]/)[0] ?? '');
  const bar = `<div class="code-bar"><span>${escapeHtml(info)}</span>${COPY_BUTTON}</div>`;
  return `<div class="code">${bar}<pre><code>${code}</code></pre></div>`;
};
rules.link_open = (tokens, index) => linkTag(String(tokens[index]?.attrGet('href')));
rules.image = (tokens, index) => {
  const label = escapeHtml(`Image: ${tokens[index]?.content || 'untitled'}`);
  return isInLink(tokens, index) ? label : `${linkTag(String(tokens[index]?.attrGet('src')))}${label}</a>`;
};
rules.code_inline = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  const file = parseFileReference(text);
  const code = `<code>${escapeHtml(text)}</code>`;
  return file && !isInLink(tokens, index) ? `${fileTag(file)}${code}</a>` : code;
};
rules.text = (tokens, index) => {
  const text = tokens[index]?.content ?? '';
  if (!text.includes('/') || isInLink(tokens, index)) return escapeHtml(text);
  const pieces = text.split(/([\s(),;"']+|[.:!?](?=\s|$))/).map((word) => {
    const file = word.includes('/') && parseFileReference(word);
    return file ? `${fileTag(file)}${escapeHtml(word)}</a>` : escapeHtml(word);
  });
  return pieces.join('');
};
rules.th_open = rules.td_open = (tokens, index) => {
  // The page's policy forbids the style attribute that would align a cell.
  const alignment = /center|right/.exec(String(tokens[index]?.attrGet('style')))?.[0];
  const words = tokens[index + 1]?.children?.map(({ content }) => content).join('') ?? '';
  const classes = [alignment, words.length > LONGEST_UNWRAPPED_CELL && 'prose'].filter(Boolean).join(' ');
  return `<${tokens[index]?.tag}${classes && ` class="${classes}"`}>`;
};
rules.list_item_open = (tokens, index) => {
  const first = tokens[index + 2]?.children?.[0];
  const box = first?.type === 'text' && /^\[([ xX])\] /.exec(first.content);
  if (!box) return '<li>';
  first.content = first.content.slice(box[0].length);
  const [icon, label] = box[1] === ' ' ? ['circle-large', 'To do'] : ['pass', 'Done'];
  return `<li class="task"><span class="codicon codicon-${icon}" role="img" aria-label="${label}"></span>`;
};

function topLevelBlocks(tokens: Token[]): Token[][] {
  const blocks: Token[][] = [];
  for (const token of tokens) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)?.push(token);
  }
  return blocks;
}

function isInLink(tokens: Token[], index: number): boolean {
  for (let before = index - 1; before >= 0; before--) {
    if (tokens[before]?.type.startsWith('link_')) return tokens[before]?.type === 'link_open';
  }
  return false;
}

function linkedFile(url: string): FileReference | undefined {
  const file = splitLocation(markdown.utils.lib.mdurl.decode(url.replace(/^file:\/\/(?:\/(?=[a-z]:)|(?=\/))/i, '')));
  const isElsewhere = /^(?:[a-z][a-z\d+.-]+:|[\\/]{2}|#|$)/i.test(file.path.trim());
  return isElsewhere ? undefined : file;
}

/** The tooltip is always the real target, whatever the text claims. */
function linkTag(url: string): string {
  const file = linkedFile(url);
  if (file) return fileTag(file);
  return WEB_LINK.test(url) ? `<a href="${escapeHtml(url)}" title="${escapeHtml(url)}">` : '<a>';
}

/** It has no `href`, which VS Code would try to open by itself. */
function fileTag({ path, line }: FileReference): string {
  const file = escapeHtml(plainText(path));
  return `<a role="link" tabindex="0" title="Open ${file}" data-file="${file}"${line ? ` data-line="${line}"` : ''}>`;
}
