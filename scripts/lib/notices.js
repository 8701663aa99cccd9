const fs = require('node:fs');
const path = require('node:path');

/** The licences of the packages that ended up in the bundles, from esbuild's metafiles. */
function thirdPartyNotices(root, metafiles) {
  const inputs = metafiles.flatMap(({ outputs }) => Object.values(outputs).flatMap((out) => Object.keys(out.inputs)));
  const folders = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = new Set([...new Set(folders)].map((folder) => notice(path.resolve(root, folder))));
  const heading = 'Hailtree includes the following software, each under its own licence.';
  return `${[heading, ...[...notices].sort()].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

function notice(folder) {
  const { name, version, license, author } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const files = fs.readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  const texts = files.map((file) => fs.readFileSync(path.join(folder, file), 'utf8').trim());
  const fallback = `By ${author?.name ?? author ?? 'its authors'}. The package carries no licence file.`;
  return [`${name} ${version} (${license})`, ...(texts.length > 0 ? texts : [fallback])].join('\n\n');
}

module.exports = { thirdPartyNotices };
