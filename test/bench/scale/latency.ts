import { statSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { measureCommand } from '../command.js';
import { ROUTES, startConversations } from '../http-load.js';
import { atMost, type Result } from '../measure.js';
import { LONG, SHORT } from './large-ledger.js';
import { withServer } from './server.js';

const WRITERS = 4;
const PAUSE_MS = 3;
const QUERY = 'SELECT ?p (COUNT(*) AS ?n) { ?a ?p ?b . ?b ?q ?c . ?c ?r ?d } GROUP BY ?p';

/** Each gives a path and a body. A period of its own makes each query build its graph again. */
const HEAVY_WORK: Record<string, (round: number) => [string, object?]> = {
  'an export': () => ['/v1/packets', { subject: SHORT }],
  'a verification': () => ['/v1/review/integrity/checks', {}],
  'a SPARQL query': (round) => ['/sparql', { query: QUERY, subject: SHORT, from: `${2000 + round}-01-01` }],
  "an inspector's question": () => [`/v1/questions/probes?conversation=${LONG}`],
};

const agent = new Agent({ keepAlive: true });

function send(url: string, token: string, body?: string): Promise<void> {
  const headers = { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) };
  return new Promise((resolve, reject) => {
    request(url, { agent, headers, method: body ? 'POST' : 'GET' }, (reply) => {
      if (reply.statusCode! >= 300) reject(new Error(`${url} gave ${reply.statusCode}`));
      reply.on('end', resolve).on('error', reject).resume();
    })
      .on('error', reject)
      .end(body);
  });
}

/** How long each append took, in milliseconds, while `work` ran. */
async function appendsDuring(url: string, token: string, work: Promise<unknown>): Promise<number[]> {
  const { path, bodies } = ROUTES['conversation messages'];
  const times: number[] = [];
  let isOver = false;
  const write = async (writer: number) => {
    for (let turn = 0; !isOver; turn++) {
      const began = performance.now();
      await send(url + path(writer), token, bodies[turn % bodies.length]);
      times.push(performance.now() - began);
      await sleep(PAUSE_MS);
    }
  };
  await Promise.all([
    work.finally(() => (isOver = true)),
    ...Array.from({ length: WRITERS }, (_, n) => write(n)),
  ]);
  return times.sort((a, b) => a - b);
}

const p99 = (sorted: number[]): number => sorted[Math.floor(sorted.length * 0.99)];

export function latency(folder: string, token: string, milliseconds: number): Promise<Result[]> {
  const created = measureCommand(folder, 'tokens', 'create', '--role', 'inspector', '--name', 'qa', '--json');
  const inspector = JSON.parse(created.stdout).token;
  return withServer(folder, async (url) => {
    await startConversations(url, token);
    await appendsDuring(url, token, sleep(milliseconds / 2));
    const usual = p99(await appendsDuring(url, token, sleep(milliseconds * 2)));
    const results: Result[] = [];
    for (const [name, work] of Object.entries(HEAVY_WORK)) {
      const began = performance.now();
      let rounds = 0;
      const repeat = async () => {
        while (performance.now() - began < milliseconds) {
          const [path, body] = work(rounds++);
          await send(url + path, inspector, body && JSON.stringify(body));
        }
      };
      const times = await appendsDuring(url, token, repeat());
      const writeAhead = statSync(join(folder, 'data', 'ledger.db-wal')).size / 1e6;
      const detail =
        `${p99(times).toFixed(1)} ms against ${usual.toFixed(1)} ms; the slowest ${Math.round(times.at(-1)!)} ms; ` +
        `the work ${((performance.now() - began) / 1000 / rounds).toFixed(1)} s; the write-ahead file ${Math.round(writeAhead)} MB`;
      results.push(atMost(`99th percentile of appends during ${name}`, p99(times) / usual, 3, detail));
    }
    return results;
  });
}
