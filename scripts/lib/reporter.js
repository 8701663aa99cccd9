const fs = require('node:fs');
const { reporters } = require('mocha');

/** Mocha's usual report, which also saves its counts and failures so that the tiers can be summed up. */
module.exports = class CountingReporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const failed = [];
    runner.on('fail', (test, error) => failed.push(`${test.fullTitle()}: ${String(error.message).split('\n')[0]}`));
    runner.once('end', () => {
      fs.writeFileSync(process.env.HAILTREE_TEST_COUNTS, JSON.stringify({ ...runner.stats, failed }));
    });
  }
};
