import Anthropic from '@anthropic-ai/sdk';
import { audit } from '@palimpsest/client';
import { createToken } from '@palimpsest/identity';
import { openWorkspace } from '@palimpsest/operations';
import { operator } from '@palimpsest/runtime';
import { join } from 'node:path';
import { startServer } from '../../apps/server/src/server.js';
import { inScratchFolder } from './command.js';
import { atMost, cpuTime, median, ratiosOf, type Result, spread } from './measure.js';

const TURNS = 1000;
/** The turns before the last that are timed with it, since one timing alone is noise. */
const TIMED = 50;
const TARGET_BYTES = 1.5;

const prose = (turn: number, sentences: number) =>
  Array.from(
    { length: sentences },
    (_, at) => `Case PV-${turn}-${at} reports "nausea" after ${at + 5} mg.\n`,
  ).join('');

/** An unnamed conversation through the real SDK and a real server, in which every other reply calls a tool. */
async function converse(connection: { url: string; token: string }) {
  let [sent, waited, turn] = [0, 0, 0];
  // The server shares the process, so the CPU that is spent while it is awaited is taken for its own.
  const toLedger: typeof fetch = async (url, init) => {
    const began = cpuTime();
    const response = await fetch(url, init);
    const copy = new Response(await response.arrayBuffer(), response);
    waited += cpuTime() - began;
    sent += Buffer.byteLength((init?.body as string) ?? '');
    return copy;
  };
  const toClaude = async () => {
    const call = { type: 'tool_use', id: `toolu_${turn}`, name: 'get_case', input: { caseId: `PV-${turn}` } };
    const content = [{ type: 'text', text: prose(turn, 12) }, ...(turn % 2 ? [call] : [])];
    const usage = { input_tokens: turn * 300, output_tokens: 150 };
    return Response.json({
      id: `msg_${turn}`,
      type: 'message',
      role: 'assistant',
      content,
      stop_reason: 'end_turn',
      usage,
    });
  };
  const recorder = audit({ ...connection, fetch: toLedger });
  let spent = 0;
  const timed: typeof recorder = Object.assign(async (...args: Parameters<typeof recorder>) => {
    const [began, waitedBefore] = [cpuTime(), waited];
    const response = await recorder(...args);
    const body = await response.arrayBuffer();
    spent = cpuTime() - began - (waited - waitedBefore);
    return new Response(body, response);
  }, recorder);
  const anthropic = new Anthropic({
    apiKey: 'none',
    baseURL: connection.url,
    fetch: toClaude,
    middleware: [timed],
  });

  const messages: Anthropic.MessageParam[] = [];
  const request = { model: 'claude-sonnet-5-5', max_tokens: 1000, system: prose(0, 100), messages };
  const [recording, serialising, served]: number[][] = [[], [], []];
  for (turn = 1; turn <= TURNS; turn++) {
    const result = {
      type: 'tool_result' as const,
      tool_use_id: `toolu_${turn - 1}`,
      content: prose(turn, 12),
    };
    messages.push({ role: 'user', content: turn % 2 ? prose(turn, 6) : [result] });
    const waitedBefore = waited;
    const { content } = await anthropic.messages.create(request);
    if (turn > TURNS - TIMED) {
      const began = cpuTime();
      JSON.stringify(request);
      serialising.push(cpuTime() - began);
      recording.push(spent);
      served.push(waited - waitedBefore);
    }
    messages.push({ role: 'assistant', content });
  }
  await recorder.close();
  return {
    sent,
    size: Buffer.byteLength(JSON.stringify(request)),
    recording,
    serialising,
    served,
  };
}

export function run(): Promise<Result[]> {
  return inScratchFolder(async (folder) => {
    const workspace = await openWorkspace({
      data: join(folder, 'data'),
      keys: join(folder, 'keys'),
      create: {},
    });
    const { token } = await createToken(workspace, operator, { role: 'app', name: 'bench' });
    const server = await startServer(workspace, { port: 0 });
    try {
      const from = await workspace.ledger.size();
      const { sent, size, recording, serialising, served } = await converse({ url: server.url, token });
      let [events, stored] = [0, 0];
      for await (const page of workspace.ledger.readBytes({ from })) {
        events += page.length;
        for (const { envelope, body } of page) stored += envelope.length + (body?.length ?? 0);
      }
      const bytes = (what: 'sent' | 'stored', total: number) =>
        atMost(
          `client: bytes ${what} over ${TURNS} turns, to the conversation's size`,
          total / size,
          TARGET_BYTES,
          `${total} bytes for ${size}, in ${events} events`,
        );
      const ratios = ratiosOf(recording, serialising);
      const cpu = (times: number[]) => `${median(times).toFixed(2)} ms`;
      return [
        bytes('sent', sent),
        bytes('stored', stored),
        atMost(
          `client: recording turn ${TURNS}, less round trips, to serialising it`,
          median(ratios),
          2,
          `${spread(ratios)}; ${cpu(recording)} of CPU to ${cpu(serialising)}; the round trips and the server take ${cpu(served)} more`,
        ),
      ];
    } finally {
      await server.close();
      await workspace.close();
    }
  });
}
