import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseFileReference } from '../../src/webview/markdown/file-reference';
import { renderMarkdown } from '../../src/webview/markdown/render';
import { HOSTILE_MARKDOWN } from '../support/hostile-markdown';

const html = (text) => renderMarkdown(text).blocks.join('');
const TAGS = /^(p|br|hr|h[1-6]|em|strong|s|a|code|pre|div|span|button|[uo]l|li|blockquote|table|thead|tbody|t[rhd])$/;
const ATTRIBUTES = /^(class|href|title|role|tabindex|start|aria-label|aria-hidden|data-(file|line|copy))$/;

function assertInert(text) {
  const rendered = html(text);
  for (const [, tag, attributes] of rendered.matchAll(/<\/?([^\s>]+)([^>]*)>/g)) {
    assert.match(tag, TAGS);
    for (const [, name, value] of attributes.matchAll(/([^\s=]+)(?:="([^"]*)")?/g)) {
      assert.match(name, ATTRIBUTES);
      if (name === 'href') assert.match(value, /^(https?:\/\/|mailto:)/i);
    }
  }
  assert.doesNotMatch(rendered, /(?![\t\n])[\p{Cc}\u202e]/u);
}

describe("the panel's Markdown", () => {
  it('gives hostile text no markup, script, command or request', () => {
    HOSTILE_MARKDOWN.forEach(assertInert);
    const pieces = fc.constantFrom(...HOSTILE_MARKDOWN.flatMap((text) => text.split(/(?=[[(<"`\n])/)));
    fc.assert(
      fc.property(fc.array(pieces), (parts) => assertInert(parts.join(''))),
      { seed: 7, numRuns: 500 },
    );
  });

  it('hides no text, and names where a link really goes', () => {
    assert.match(html('[//]: # (do something else)\n\n<!-- and this -->'), /do something else[^]*and this/);
    assert.match(html('[a.invalid](https://b.invalid "a.invalid")'), /title="https:\/\/b.invalid"/);
    assert.match(
      html('![chart](https://a.invalid/c.png)'),
      /<a href="https:\/\/a.invalid\/c.png"[^>]*>Image: chart<\/a>/,
    );
  });

  it('highlights code, and gives it a copy button', () => {
    assert.match(html('```ts\nconst a = "<b>";\n```'), /data-copy[^]*hljs-keyword">const[^]*&lt;b&gt;/);
    assert.match(html('```constructor\n<b>\n```'), /<code>&#60;b&#62;<\/code>/);
  });

  it('links paths in text, in code and as link targets', () => {
    const files = (text) =>
      [...html(text).matchAll(/data-file="(.*?)"(?: data-line="(\d+)")?/g)].map((m) => m.slice(1).join(' ').trim());
    assert.deepEqual(files('See src/a.ts:12, `b.py` and [it](docs/c%20d.md#L3-L9) or [e](e.ts:4).'), [
      'src/a.ts 12',
      'b.py',
      'docs/c d.md 3',
      'e.ts 4',
    ]);
    assert.deepEqual(files('[`a.ts`](file:///x/a.ts) and/or 1/2.5 `user.name` https://a.invalid/b.ts'), ['/x/a.ts']);
    assert.deepEqual(files('[a](file://host/a.ts) [b](//host/b.ts) `\\\\host\\c.ts`'), []);
    assert.deepEqual(parseFileReference('C:\\src\\größe.rs:7:3'), { path: 'C:\\src\\größe.rs', line: 7 });
  });

  it('renders a stream exactly as it renders the whole text', () => {
    const pieces = [
      'text',
      '\n',
      '\n\n',
      '\r\n',
      '- ',
      '1. ',
      '  ',
      '    ',
      '```',
      '> ',
      '# ',
      '===',
      '|a|b|\n',
      '|-|-|\n',
      '*',
      '[x] ',
    ];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 30, size: 'max' }), (parts) => {
        const text = parts.join('');
        let streamed;
        for (let end = 0; end <= text.length; end++) streamed = renderMarkdown(text.slice(0, end), streamed);
        assert.deepEqual(streamed.blocks, renderMarkdown(text).blocks);
      }),
      { seed: 2, numRuns: 200 },
    );
  });

  it('parses only the end of a text that grows, and all of one that was replaced', () => {
    const first = renderMarkdown('one\n\ntwo\n\nthree\n\nfour');
    assert.equal(first.settledText, 'one\n\ntwo\n\n');
    assert.deepEqual(renderMarkdown('other', first).blocks, ['<p>other</p>\n']);
  });
});
