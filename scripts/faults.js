// npm run test:faults -- [--rounds N] [--seed N] [NAME...]
import { parseArgs } from 'node:util';
import { startVitest } from 'vitest/node';

const options = { rounds: { type: 'string', default: '200' }, seed: { type: 'string', default: '9' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (!/^[1-9]\d*$/.test(values.rounds) || !/^\d+$/.test(values.seed)) {
  console.error('--rounds and --seed take whole numbers.');
  process.exit(2);
}
Object.assign(process.env, { FAULT_ROUNDS: values.rounds, FAULT_SEED: values.seed });
const names = positionals.length > 0 ? positionals : [''];
await startVitest(
  'test',
  names.map((name) => `test/faults/${name}`),
  { run: true },
);
