// Loaded into every Node process of the stress test. On SIGUSR2 the runner collects its garbage and writes down what is
// left, which tells a leak from memory that the allocator merely keeps.
const fs = require('node:fs');
const v8 = require('node:v8');
const vm = require('node:vm');

if (process.argv[1]?.endsWith('runner.js')) {
  process.on('SIGUSR2', () => {
    v8.setFlagsFromString('--expose-gc');
    vm.runInNewContext('gc')();
    fs.writeFileSync(process.env.STRESS_MEMORY_FILE, JSON.stringify(process.memoryUsage()));
  });
}
