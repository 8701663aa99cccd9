import assert from 'node:assert/strict';
import { openPlainDatabase } from '../../src/base/sqlite';
import { cleanToken, discordApi, inviteUrl } from '../../src/discord-app/application';
import { discordTimings } from '../../src/discord-app/timings';
import { BRIDGE_TABLES } from '../../src/runner/bridge/schema';
import { claimLogin } from '../../src/runner/bridge/store';

const DAY_MS = 86_400_000;
const { loginGapMs } = discordTimings({});

describe('logins to Discord', () => {
  let database;
  beforeEach(() => (database = openPlainDatabase(':memory:')).exec(BRIDGE_TABLES));
  afterEach(() => database.close());

  it('backs off a bridge that logs in as often as it may, and caps it at 100 a day', () => {
    const logins = [];
    for (let now = 0; now < 2 * DAY_MS;) {
      const waitMs = claimLogin(database, loginGapMs, now);
      if (waitMs === 0) logins.push(now);
      now += waitMs;
    }
    const gaps = logins.slice(1, 9).map((at, index) => (at - logins[index]) / 1000);
    assert.deepEqual(gaps, [5, 5, 5, 5, 5, 10, 20, 40]);
    assert.equal(logins.filter((at) => at < DAY_MS).length, 100);
    assert.equal(logins.length, 200);
  });

  it('is not locked out by a clock that was set back', () => {
    claimLogin(database, loginGapMs, 10 * DAY_MS);
    assert.equal(claimLogin(database, loginGapMs, DAY_MS), 5000);
    assert.equal(claimLogin(database, loginGapMs, DAY_MS + 5000), 0);
  });
});

describe("the bridge's timings", () => {
  const HAILTREE_TEST_DISCORD_TIMINGS = '{"loginGapMs": 0, "editGapMs": "soon"}';
  const at = (HAILTREE_DISCORD_API) => discordTimings({ HAILTREE_DISCORD_API, HAILTREE_TEST_DISCORD_TIMINGS });

  it('are replaced, by numbers, for a Discord on loopback', () => {
    assert.deepEqual(at('http://127.0.0.1:4000/api'), { ...discordTimings({}), loginGapMs: 0 });
  });

  it('stay as they are for any other, and for a proxy on loopback alone', () => {
    for (const api of [
      undefined,
      'https://proxy.invalid',
      'http://127.0.0.1.invalid',
      'http://127.0.0.1@x.invalid',
      '?',
    ]) {
      assert.deepEqual(at(api), discordTimings({}));
    }
    assert.deepEqual(discordTimings({ HAILTREE_DISCORD_API: 'http://127.0.0.1:4000/api' }), discordTimings({}));
  });
});

describe('Discord settings as people type them', () => {
  it('cleans a pasted token', () => {
    for (const pasted of [' a1.b_2.c-3\r\n', 'Bot a1.b_2.c-3', '"bot a1.b_2.c-3"', '\ufeffa1. b_2.c-3\u200b']) {
      assert.equal(cleanToken(pasted), 'a1.b_2.c-3');
    }
  });

  it('says what a token looks like, without repeating what was pasted', () => {
    assert.throws(
      () => cleanToken('clientsecret123'),
      ({ message }) => /three parts/.test(message) && !message.includes('123'),
    );
  });

  it('takes the address of the API with or without its version', () => {
    for (const end of ['', '/', '/v10', '/v10/']) {
      assert.equal(discordApi({ HAILTREE_DISCORD_API: `http://127.0.0.1/api${end}` }), 'http://127.0.0.1/api');
    }
  });
});

describe("the bot's invite link", () => {
  it('asks for channels, reactions, messages, embeds, files and history, and no more', () => {
    assert.equal(
      inviteUrl('42'),
      'https://discord.com/oauth2/authorize?client_id=42&scope=bot+applications.commands&permissions=117840',
    );
  });
});
