import { POLICY_WITHOUT_CONTRACT, VERDICT_KINDS } from '@palimpsest/domain';
import { createAccount, setPassword } from '@palimpsest/identity';
import { openWorkspace } from '@palimpsest/operations';
import { namedStream, operator } from '@palimpsest/runtime';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launchChromium } from '../support/chromium.js';
import { appendTo } from '../support/conversations.js';
import { ledgerIn } from './command.js';
import { atMost, type Result, sideBySide } from './measure.js';
import { withServer } from './scale/server.js';

const [FEW, MANY, DAYS, APPS, A_CONVERSATION] = [1000, 100_000, 90, 12, 2];
const TARGET = 2;
const PERSON = { Username: 'lead', Password: 'a password for a benchmark' };
const FIELDS = ['dose', 'lot', 'onsetDate'];
const usage = (input_tokens) => ({ response: { usage: { input_tokens, output_tokens: 500 } }, status: 200 });

/**
 * The events of one compaction that the Overview reads. They are appended as they are, since the gate's own commands
 * would take an hour over so many. One in five is repaired, one in ten fails, and one in ten waits for a later review.
 */
function compactionAt(compaction, number, contract) {
  const meta = { compaction, candidate: compaction + 1 };
  const [isRepaired, hasFailed] = [number % 5 === 1, number % 10 === 2];
  const opened = {
    configuration: 1,
    contract,
    policy: POLICY_WITHOUT_CONTRACT,
    covers: { summary: null, spans: [] },
  };
  const verdict = { ...meta, by: 'server', deviations: 0, unwaivable: 0 };
  return [
    { type: 'compaction.opened', meta: { ...opened, expiresAt: '2999-01-01T00:00:00.000Z' } },
    { type: 'compaction.supplied', meta: { compaction } },
    ...(isRepaired ? [{ type: 'compaction.repaired', meta: { ...meta, pins: [2] } }] : []),
    ...VERDICT_KINDS.map((kind) => ({
      type: 'compaction.judged',
      outcome: hasFailed && kind === 'state' ? 'fail' : 'pass',
      meta: { ...verdict, kind },
    })),
    ...(hasFailed
      ? [
          { type: 'compaction.quarantined', outcome: 'failed-verdict', meta },
          { type: 'compaction.recovered', outcome: 'failed-verdict', meta: { compaction } },
        ]
      : [
          {
            type: 'compaction.committed',
            outcome: 'unattended',
            meta: { ...meta, sampled: number % 10 === 3 || undefined },
          },
        ]),
    {
      type: 'exchange.recorded',
      outcome: 'answered',
      meta: { purpose: 'turn' },
      body: usage(90_000 - compaction * 1000),
    },
  ];
}

/** Twelve apps in three scopes, each with its own contract, over 90 days. Each changes its model once. */
async function fill(folder, size) {
  let daysAgo = DAYS;
  const { PALIMPSEST_DATA: data, PALIMPSEST_KEYS: keys } = ledgerIn(folder);
  const workspace = await openWorkspace({
    data,
    keys,
    create: {},
    clock: () => new Date(Date.now() - daysAgo * 86_400_000),
  });
  const { ledger } = workspace;
  const apps = [];
  for (let at = 0; at < APPS; at++) {
    const scope = `scope-${at % 3}`;
    const { stream: actor } = await createAccount(workspace, operator, {
      username: `app-${at}`,
      kind: 'service',
    });
    const stream = namedStream(ledger, 'contract', scope, `contract-${at}`);
    const proposed = { type: 'contract.proposed', meta: { version: 1 }, body: { name: `contract-${at}` } };
    await appendTo(ledger, stream, [proposed, { type: 'contract.approved', meta: { proposal: 0 } }], {
      scope,
    });
    apps.push({ scope, actor, contract: { stream, revision: 0 }, changes: 20 + 4 * at });
  }
  for (let made = 0; daysAgo > 0;) {
    const appends = [];
    for (daysAgo--; made * A_CONVERSATION < (size * (DAYS - daysAgo)) / DAYS; made++) {
      const { scope, actor, contract, changes } = apps[made % APPS];
      const model = daysAgo > changes ? 'claude-sonnet-5' : 'claude-sonnet-5-5';
      const events: object[] = [
        { type: 'conversation.started', meta: { source: 'api' } },
        { type: 'conversation.configured', meta: { contract: contract.stream }, body: { model } },
        {
          type: 'fact.recorded',
          outcome: 'confirmed',
          meta: { key: 'k' },
          body: { field: FIELDS[(made % 7) % 3] },
        },
      ];
      for (let at = 0; at < A_CONVERSATION; at++)
        events.push(...compactionAt(events.length, Math.floor(made / APPS) * A_CONVERSATION + at, contract));
      appends.push(
        appendTo(ledger, namedStream(ledger, 'conv', scope, String(made)), events, { scope, actor }),
      );
    }
    await Promise.all(appends);
  }
  await createAccount(workspace, operator, {
    username: PERSON.Username,
    grants: [{ role: 'reviewer', scope: '*' }],
  });
  await setPassword(workspace, operator, PERSON.Username, PERSON.Password);
  await workspace.projections.catchUp();
  await workspace.close();
}

/** Signs in, and returns a function that times the page from its address to its last table. */
async function loader(browser, url, size) {
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 900 } })).newPage();
  await page.goto(`${url}/account`);
  for (const [label, value] of Object.entries(PERSON))
    await page.getByLabel(label, { exact: true }).fill(value);
  await page.getByRole('button', { name: 'Sign in', exact: true }).click();
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return async () => {
    await page.goto('about:blank');
    await page.goto(`${url}/overview`, { waitUntil: 'commit' });
    const shown = await page.waitForFunction(
      () => document.querySelector('table[aria-label=Changes]') && performance.now(),
    );
    const passes = await page.locator('.figures dd').first().innerText();
    if (!passes.includes(` of ${size.toLocaleString('en-GB')} `))
      throw new Error(`The page shows ${passes}.`);
    return shown.jsonValue();
  };
}

export async function run({ quick }): Promise<Result[]> {
  const root = mkdtempSync(join(tmpdir(), 'palimpsest-bench-'));
  const size = quick ? MANY / 10 : MANY;
  const [few, many] = [join(root, 'few'), join(root, 'many')];
  // The events lack what the rules ask of a real compaction, so the servers are not to verify them.
  const env = { PALIMPSEST_VERIFY_MINUTES: '0' };
  let browser;
  try {
    await fill(few, FEW);
    await fill(many, size);
    browser = await launchChromium();
    const compare = async (small, large) =>
      sideBySide(quick ? 5 : 15, await loader(browser, large, size), await loader(browser, small, FEW));
    const { ratio, spread, ours, theirs } = await withServer(
      few,
      (small) => withServer(many, (large) => compare(small, large), env),
      env,
    );
    const name = `the Overview in Chromium, ${size.toLocaleString('en-GB')} compactions against 1,000`;
    return [atMost(name, ratio, TARGET, `${spread}; ${ours.toFixed()} ms against ${theirs.toFixed()} ms`)];
  } finally {
    await browser?.close();
    rmSync(root, { recursive: true });
  }
}
