import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { scratchCli } from '../support/cli.js';
import { fixtureStore } from '../support/postgres-schemas.js';
import { serverProcess } from '../support/server-process.js';
import { prepareLedger, startLoad } from './load.js';
import { chances, isLongRun, ROUNDS } from './rounds.js';

test(
  `a server that is killed ${ROUNDS} times under load keeps all that it acknowledged, once`,
  { timeout: ROUNDS * 60_000 },
  async () => {
    const cli = scratchCli();
    cli.env.PALIMPSEST_STORE = await fixtureStore();
    const tokens = await prepareLedger(cli);
    const server = await serverProcess(cli).start();
    const load = startLoad(server, tokens);
    for (const [round, chance] of chances(ROUNDS).entries()) {
      await load.progress(1 + chance * 100);
      await sleep((chance * 1000) % 10);
      expect(await server.kill()).toBeNull();
      await server.start();
      if (isLongRun && round % 20 === 19) console.log(`Round ${round + 1} of ${ROUNDS}`);
    }
    const counts = await load.check(cli);
    expect(counts.unanswered).toBeGreaterThan(0);
    expect(server.logged).toBe('');
    if (isLongRun) console.log(counts);
  },
);
