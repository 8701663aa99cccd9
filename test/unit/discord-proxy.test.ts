import assert from 'node:assert/strict';
import { chooseProxy, proxyFor } from '../../src/discord-app/proxy';

const GATEWAY = 'https://gateway.discord.gg';

describe("the bridge's proxy", () => {
  const check = (env, settings, expected) =>
    assert.equal(proxyFor(GATEWAY, chooseProxy(env, settings))?.origin, expected, JSON.stringify([env, settings]));

  it('is the setting, or else the first variable that is set', () => {
    check({}, undefined, undefined);
    check({ HTTPS_PROXY: ' ', HTTP_PROXY: 'c:3' }, undefined, 'http://c:3');
    check({ HTTPS_PROXY: 'https://b:2/', HTTP_PROXY: 'c:3' }, undefined, 'https://b:2');
    check({ https_proxy: 'a:1', HTTPS_PROXY: 'b:2' }, undefined, 'http://a:1');
    check({ https_proxy: 'a:1' }, { address: 'http://me:pw@[::1]:4', exceptions: [] }, 'http://[::1]:4');
  });

  it('leaves out the hosts that are excepted, and no others', () => {
    for (const list of ['*', 'x, Discord.gg', '.discord.gg', '*.discord.gg', 'gateway.discord.gg:443'])
      check({ HTTPS_PROXY: 'a:1', no_proxy: list }, undefined, undefined);
    for (const list of ['cord.gg', 'discord.gg:80', 'discord.com', ','])
      check({ HTTPS_PROXY: 'a:1', NO_PROXY: list }, undefined, 'http://a:1');
    check({ HTTPS_PROXY: 'a:1' }, { address: '', exceptions: ['discord.gg'] }, undefined);
    check({ NO_PROXY: '*' }, { address: 'a:1', exceptions: ['other'] }, 'http://a:1');
    check({ HTTPS_PROXY: 'socks5://a:1', NO_PROXY: '*' }, undefined, undefined);
  });

  it('is refused without being repeated when it is no HTTP address', () => {
    for (const address of ['socks5://me:4711@a:1', 'http://me:4711/x@a:1', 'me:4711#@a', 'http://', 'a b', 'ftp://a'])
      assert.throws(
        () => proxyFor(GATEWAY, chooseProxy({ HTTPS_PROXY: address })),
        ({ code, message }) => code === 'discord-bad-proxy' && /HTTPS_PROXY/.test(message) && !/4711/.test(message),
      );
  });
});
