import { waitFor } from '../wait';

/** Has agents stream into their channels at the same time, and reports how Discord was treated. */
export async function streamAtOnce(discord, { agents, seconds }) {
  const names = Array.from({ length: agents }, (_, index) => `streamer-${index}`);
  for (const name of names) await discord.command('new-agent', { name });
  const from = discord.requests.length;
  const words = seconds * 20;
  for (const name of names) discord.say(name, `<<slow ${words} 50>>`);

  const isDone = (name) => discord.posts(name).some(({ content }) => content.includes(' tokens'));
  await waitFor('every stream to end', () => names.every(isDone), (seconds * agents + 60) * 1000);
  const requests = discord.requests.slice(from);
  const edits = names.map((name) =>
    requests.filter(({ method, path }) => method === 'PATCH' && path.includes(discord.channel(name).id)),
  );
  const textOf = async (name) => {
    const replies = discord.posts(name).slice(1);
    const [file] = replies.flatMap(({ attachments }) => attachments);
    return file ? String(await discord.download(file)) : replies.map(({ content }) => content).join(' ');
  };
  const texts = await Promise.all(names.map(textOf));
  const expected = Array.from({ length: words }, (_, index) => `word${index}`).join();
  return {
    requests: requests.length,
    limited: requests.filter(({ status }) => status === 429).length,
    /** The times between two edits in a channel. */
    gapsMs: edits.flatMap((each) => each.slice(1).map(({ at }, index) => at - each[index].at)),
    incomplete: texts.filter((text) => text.match(/word\d+/g)?.join() !== expected).length,
  };
}
