import assert from 'node:assert/strict';
import { markdownPosts } from '../../src/discord/post';
import { Poster } from '../../src/discord/poster';
import { MAX_FILE_BYTES, withUploads } from '../../src/discord/uploads';

const file = { name: 'reply.md', whereElse: 'It is over there.' };

describe("a post's file on Discord", () => {
  it('is split between characters, and says so', () => {
    const text = `a${'😀'.repeat(MAX_FILE_BYTES / 4)}`;
    const { content, uploads } = withUploads({ content: 'Start', file: { ...file, text } });
    assert.deepEqual(
      uploads.map(({ name }) => name),
      ['reply-1.md', 'reply-2.md'],
    );
    assert.ok(uploads.map(({ data }) => String(data)).join('') === text);
    assert.match(content, /^Start\n.*in these 2 files/);
  });

  it('says in the message that it is cut, and where all of it is', () => {
    const { content, uploads } = withUploads(markdownPosts('word '.repeat(MAX_FILE_BYTES), file)[0]);
    assert.equal(uploads.length, 3);
    assert.match(content, /only the first 24 MB of 40 MB.* It is over there\.$/);
    assert.doesNotMatch(content, /whole/);
  });

  it('has room for that in a full message', () => {
    const { content } = withUploads({ content: 'x'.repeat(2000), file: { ...file, text: 'end', lacksStart: true } });
    assert.equal(content.length, 2000);
    assert.match(content, /oldest part is left out.* It is over there\.$/);
  });

  it('does not hold up its channel when the line is too slow for it', async () => {
    const post = (_, { body, files }) =>
      files ? Promise.reject(new DOMException('Aborted', 'AbortError')) : Promise.resolve(body);
    const ignore = () => undefined;
    const poster = new Poster({
      client: { on: ignore, ws: { on: ignore }, rest: { post } },
      log: { warn: ignore },
    } as never);
    const send = (size) => poster.send('1', 'key', { file: { ...file, text: Buffer.alloc(size) } });
    assert.match((await send(MAX_FILE_BYTES)).content, /took too long\. It is over there\./);
    await assert.rejects(send(100), { name: 'AbortError' });
  });
});
