import { setTimeout as sleep } from 'node:timers/promises';
import type { APIAttachment } from 'discord.js';
import { errorMessage, HailtreeError, isHailtreeError } from '../../base/errors';
import { exceededLimit } from '../../conversation/limits';
import { discordApi } from '../../discord-app/application';
import { bridgeFetch } from '../proxy';

const DISCORD_ORIGINS = ['https://cdn.discordapp.com', 'https://media.discordapp.net'];
const TIMEOUT_MS = 120_000;
const RETRIES_MS = [500, 2000];

/** Fetches an attachment from Discord's own hosts and no other, and no more of it than an attachment may have. */
export async function download({ url, filename }: APIAttachment): Promise<Buffer> {
  const origins = process.env.HAILTREE_DISCORD_API
    ? [...DISCORD_ORIGINS, new URL(discordApi(process.env)).origin]
    : DISCORD_ORIGINS;
  if (!URL.canParse(url) || !origins.includes(new URL(url).origin)) {
    throw new HailtreeError(
      'discord-foreign-file',
      `${filename} is not on Discord's servers, so it was not fetched. Upload the file itself.`,
    );
  }
  for (let attempt = 0; ; attempt++) {
    try {
      return await fetchCapped(url, filename);
    } catch (error) {
      if (isHailtreeError(error)) throw error;
      if (attempt === RETRIES_MS.length) {
        throw new HailtreeError(
          'discord-download-failed',
          `${filename} could not be fetched (${errorMessage(error)}).`,
        );
      }
      await sleep(RETRIES_MS[attempt]);
    }
  }
}

async function fetchCapped(url: string, name: string): Promise<Buffer> {
  const response = await bridgeFetch(url, { redirect: 'error', signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok || !response.body) throw new Error(`status ${response.status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body as unknown as AsyncIterable<Uint8Array>) {
    const tooLarge = exceededLimit(0, [{ name, bytes: (bytes += chunk.length) }]);
    if (tooLarge) throw new HailtreeError('too-large', tooLarge);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
