import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { HailtreeError } from '../../src/base/errors';
import { explain } from '../../src/cli/advice';
import { PROJECT } from '../support/project';

/** Every string and template in a file, with `X` for what is filled in. */
function textsIn(file: string) {
  const texts: string[] = [];
  const visit = (node) => {
    if (ts.isStringLiteralLike(node)) texts.push(node.text);
    if (ts.isTemplateExpression(node))
      texts.push([node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('X'));
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, fs.readFileSync(file, 'utf8'), ts.ScriptTarget.Latest));
  return texts;
}

describe('advice to use a flag', () => {
  it('is in no sentence that a dialog or a phone could show', () => {
    const source = path.join(PROJECT, 'src');
    const files = fs
      .readdirSync(source, { recursive: true })
      .filter((file) => /\.tsx?$/.test(file) && !file.startsWith('cli'));
    const advising = files.flatMap((file) =>
      textsIn(path.join(source, file))
        .filter((text) => /[\s`(]--[a-z]/.test(text) && /[a-z`)]\.( |$)/.test(text))
        .map((text) => `${file}: ${text}`),
    );
    assert.deepEqual(advising, []);
  });

  it('is added by the shell, for the command that has the flag', () => {
    const busy = new HailtreeError('session-busy', 'It works.');
    assert.match(explain(busy, ['reply', 'abcd']), /^It works\.\nAdd --queue/);
    assert.equal(explain(busy, ['show', 'abcd']), 'It works.');
  });
});
