const fs = require('node:fs');
const { reporters } = require('mocha');

/** Mocha's usual report, which also saves its counts so that the tiers can be added up. */
module.exports = class CountingReporter extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once('end', () => fs.writeFileSync(process.env.HAILTREE_TEST_COUNTS, JSON.stringify(runner.stats)));
  }
};
