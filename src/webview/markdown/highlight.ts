import hljs from 'highlight.js/lib/core';
import bash from 'highlight.js/lib/languages/bash';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import javascript from 'highlight.js/lib/languages/javascript';
import json from 'highlight.js/lib/languages/json';
import kotlin from 'highlight.js/lib/languages/kotlin';
import markdown from 'highlight.js/lib/languages/markdown';
import php from 'highlight.js/lib/languages/php';
import powershell from 'highlight.js/lib/languages/powershell';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import swift from 'highlight.js/lib/languages/swift';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';

/** Grammars take time that grows faster than the text, so longer code and longer lines stay plain. */
const MAX_LENGTH = 12_000;
const MAX_LINE_LENGTH = 1000;

// prettier-ignore
const LANGUAGES = {
  bash, cpp, csharp, css, diff, dockerfile, go, ini, java, javascript, json, kotlin, markdown, php, powershell, python,
  ruby, rust, sql, swift, typescript, xml, yaml,
};

/** Other names and file extensions. The grammars know these too, but only once they are set up. */
const ALIASES: Record<string, string> = {
  bash: 'sh zsh shell console',
  cpp: 'c h cc cxx hpp c++',
  csharp: 'cs c#',
  css: 'scss less',
  diff: 'patch',
  dockerfile: 'docker',
  go: 'golang',
  ini: 'toml',
  javascript: 'js jsx mjs cjs',
  json: 'jsonc json5 jsonl',
  kotlin: 'kt kts',
  markdown: 'md',
  powershell: 'ps ps1 pwsh',
  python: 'py',
  ruby: 'rb',
  rust: 'rs',
  typescript: 'ts tsx mts cts',
  xml: 'html svg vue plist',
  yaml: 'yml',
};
/** The grammars that another uses for its embedded parts. */
const EMBEDDED: Record<string, string[]> = { xml: ['css', 'javascript'], javascript: ['xml'], typescript: ['xml'] };

/** Sets a grammar up when it is first needed: all of them would take a tenth of the time that the page takes to open. */
function grammarFor(written: string): string | undefined {
  const typed = written.toLowerCase();
  const found = Object.entries(LANGUAGES).find(([name]) => name === typed || ALIASES[name]?.split(' ').includes(typed));
  if (!found) return undefined;
  const [name, grammar] = found;
  if (!hljs.getLanguage(name)) {
    hljs.registerLanguage(name, grammar);
    EMBEDDED[name]?.forEach(grammarFor);
  }
  return name;
}

/** Code as escaped HTML, coloured if `language`, a name or a file extension, is known. */
export function highlight(code: string, language: string): string {
  const isShort = code.length <= MAX_LENGTH && code.split('\n').every((line) => line.length <= MAX_LINE_LENGTH);
  const grammar = isShort && grammarFor(language);
  return grammar ? hljs.highlight(code, { language: grammar, ignoreIllegals: true }).value : escapeHtml(code);
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
