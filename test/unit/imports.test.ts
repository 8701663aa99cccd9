import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../support/project';

const SOURCE = path.join(PROJECT, 'src');

function importsOf(file: string) {
  const text = fs.readFileSync(path.join(SOURCE, file), 'utf8');
  return [...text.matchAll(/ from '(\.[^']*)';/g)].map(([, target]) =>
    ['.ts', '.tsx', '/index.ts']
      .map((ending) => path.join(path.dirname(file), target + ending))
      .find((candidate) => fs.existsSync(path.join(SOURCE, candidate))),
  );
}

describe('the source', () => {
  it('has no circle of imports, not even of types', () => {
    const cleared = new Set();
    const visit = (file, trail) => {
      if (!file || cleared.has(file)) return;
      assert.ok(!trail.includes(file), [...trail.slice(trail.indexOf(file)), file].join(' imports '));
      for (const imported of importsOf(file)) visit(imported, [...trail, file]);
      cleared.add(file);
    };
    for (const file of fs.readdirSync(SOURCE, { recursive: true })) if (/\.tsx?$/.test(file)) visit(file, []);
    assert.ok(cleared.has('extension.ts'));
  });
});
