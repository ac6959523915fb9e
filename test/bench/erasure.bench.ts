// Whether an erasure's work follows what it erases, and how much it delays appends.
import { createAccount, createToken, findAccount, setPassword } from '@palimpsest/identity';
import { migrateLedger, SQLITE_FILE } from '@palimpsest/ledger';
import { DERIVED_TABLES, openWorkspace } from '@palimpsest/operations';
import { proposeErasure, signErasure } from '@palimpsest/retention';
import { operator } from '@palimpsest/runtime';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { callerOf } from '../../libs/identity/src/credentials/authenticate.js';
import { canStartPostgres, runSql, startCluster } from '../support/postgres.js';
import { appendLatency } from './append-latency.js';
import { inScratchFolder } from './command.js';
import { atMost, type Result, sideBySide } from './measure.js';
import { buildLedger, workspaceIn } from './scale/large-ledger.js';
import { withServer } from './scale/server.js';

const [reason, password] = ['Request 14', 'a password for benchmarks only'];
const ROUNDS = 9;
const HTTP_ROUNDS = 5;

/** Builds a ledger with two people who may erase. No two of its erasures take from the same case. */
async function prepare(folder: string, conversations: number) {
  const { token } = await buildLedger(folder, { conversations, exchanges: 4, rounds: 1 });
  const workspace = await workspaceIn(folder);
  const owners = [];
  for (const username of ['first', 'second']) {
    const role = 'application-owner';
    const { stream } = await createAccount(workspace, operator, { username, grants: [{ role }] });
    await setPassword(workspace, operator, username, password);
    const { token } = await createToken(workspace, operator, { role, name: username, user: username });
    const caller = callerOf(await findAccount(workspace, stream), new Date());
    owners.push({ token, signer: { caller, name: username, method: 'password', zone: 'UTC' } });
  }
  await workspace.projections.catchUp();
  let taken = 0;
  // Each case has four conversations. These are spread over the whole file.
  const nextCase = () => Math.floor(conversations / 200) * ++taken;
  return {
    token,
    owners,
    workspace,
    size: `${Math.round(statSync(join(folder, 'data', SQLITE_FILE)).size / 1e6)} MB`,
    next: {
      conversation: () => ({ conversations: [`intake-${nextCase() * 4 + 1}`] }),
      case: () => ({ subjects: [`PV-${nextCase()}`] }),
    },
  };
}

type Prepared = Awaited<ReturnType<typeof prepare>>;

/** Erases the next record, and returns the milliseconds that its proposal and its two signatures took. */
async function erase({ workspace, owners, next }: Prepared, what: keyof Prepared['next']) {
  const began = performance.now();
  const { id, digest } = await proposeErasure(workspace, operator, { ...next[what](), reason });
  const proposed = performance.now();
  for (const { signer } of owners) await signErasure(workspace, signer, id, { digest });
  return { proposal: proposed - began, signatures: performance.now() - proposed };
}

async function growth(large: Prepared, small: Prepared): Promise<Result[]> {
  const compare = async (name: string, time: (ledger: Prepared) => Promise<number>, more = () => '') => {
    const { ours, theirs, ratio } = await sideBySide(
      ROUNDS,
      () => time(large),
      () => time(small),
    );
    const detail = `${ours.toFixed(0)} ms against ${theirs.toFixed(0)} ms${more()}`;
    return atMost(`${name}, at ${large.size} against ${small.size}`, ratio, 2, detail);
  };
  const searches = new Map<Prepared, string>();
  return [
    await compare('Proposing and erasing a conversation', async (ledger) => {
      const { proposal, signatures } = await erase(ledger, 'conversation');
      return proposal + signatures;
    }),
    await compare(
      'Erasing a case that was proposed',
      async (ledger) => {
        const { proposal, signatures } = await erase(ledger, 'case');
        searches.set(ledger, `${proposal.toFixed(0)} ms`);
        return signatures;
      },
      () =>
        `; its proposal, which searches every body for mentions, ${[...searches.values()].join(' against ')}`,
    ),
  ];
}

function latency(
  folder: string,
  { token, owners, next, size }: Prepared,
  milliseconds: number,
): Promise<Result[]> {
  return withServer(folder, async (url) => {
    async function post(path: string, as: { token: string }, body: object) {
      const headers = { authorization: `Bearer ${as.token}`, 'content-type': 'application/json' };
      const reply = await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) });
      if (!reply.ok) throw new Error(`${path} gave ${reply.status}: ${await reply.text()}`);
      return reply.json();
    }
    const during = await appendLatency(url, token, milliseconds);
    const results: Result[] = [];
    for (const [what, records] of Object.entries(next)) {
      const work = async () => {
        const { id, digest } = await post('/v1/erasures', owners[0], { ...records(), reason });
        for (const owner of owners) await post(`/v1/erasures/${id}/signatures`, owner, { digest, password });
      };
      results.push(await during(`the erasure of a ${what}, at ${size}`, work, HTTP_ROUNDS));
    }
    return results;
  });
}

/** Moves the ledger to PostgreSQL, where an erasure lasts until the bodies' table has been written anew. */
async function onPostgres(folder: string, ledger: Prepared, milliseconds: number): Promise<Result> {
  const cluster = await startCluster();
  const source = { data: join(folder, 'data'), keys: join(folder, 'keys') };
  const target = { ...source, store: cluster.url };
  try {
    await migrateLedger(source, target, { derived: DERIVED_TABLES });
    const workspace = await openWorkspace(target);
    await workspace.projections.catchUp();
    await runSql(cluster.url, 'VACUUM ANALYZE');
    const [{ size }] = await runSql(
      cluster.url,
      'CHECKPOINT; SELECT pg_size_pretty(pg_database_size(current_database())) AS size',
    );
    const measure = async (url: string) => {
      const during = await appendLatency(url, ledger.token, milliseconds, { isRepeat: true });
      return during(
        `an erasure on PostgreSQL, at ${size}`,
        () => erase({ ...ledger, workspace }, 'conversation'),
        1,
      );
    };
    return await withServer(folder, measure, { PALIMPSEST_STORE: cluster.url }).finally(() =>
      workspace.close(),
    );
  } finally {
    await cluster.close();
  }
}

export const run = ({ quick }: { quick: boolean }): Promise<Result[]> =>
  inScratchFolder(async (root) => {
    const conversations = quick ? 10_000 : 80_000;
    const large = await prepare(join(root, 'large'), conversations);
    const small = await prepare(join(root, 'small'), conversations / 10);
    const results = await growth(large, small);
    for (const { workspace } of [large, small]) await workspace.close();
    const [folder, milliseconds] = [join(root, 'large'), quick ? 1500 : 5000];
    results.push(...(await latency(folder, large, milliseconds)));
    if (canStartPostgres) results.push(await onPostgres(folder, large, milliseconds));
    return results;
  });
