// The features that talk to another program: hooks, a witness and a chat service. features.bench.ts explains a row.
import { createHook } from '@palimpsest/client/internal';
import { changeNotifications, Channels, Notifier } from '@palimpsest/notifications';
import { Witness } from '@palimpsest/operations';
import { parseWitnessAddress, updateWitness } from '@palimpsest/runtime';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { serveWitness } from '../../../apps/cli/src/witness/server.js';
import { MODEL, writeTranscript } from './content.js';
import { act } from './world.js';

/** Starts a real witness, and a chat service that takes whatever it is sent. Both are on loopback. */
export async function startReceivers(folder: string) {
  const state = join(folder, 'witness');
  const witness = await Witness.open({ state, name: 'witness.example' });
  const served = await serveWitness(witness, { host: '127.0.0.1', port: 0, warn: console.error });
  const chat = createServer((request, response) => request.resume().on('end', () => response.end('ok')));
  await once(chat.listen(0, '127.0.0.1'), 'listening');
  return {
    state,
    witness: parseWitnessAddress(`${witness.key}@${served.url}`),
    chat: `http://127.0.0.1:${chat.address().port}`,
    close: () => (chat.close().closeAllConnections(), served.close()),
  };
}

function fail(reason) {
  throw reason instanceof Error ? reason : new Error(reason);
}

/** A hook never rejects, so only its output shows that it did not do its work. */
const checkHook = ({ systemMessage }) => systemMessage && fail(systemMessage);
const runHook = (w, input) =>
  createHook({ ledger: { url: w.url, token: w.token }, anthropic: null })(input).then(checkHook);

/** Adds a tool's call to the world's session, and gives the hook's input. */
function callTool(path) {
  const { uuid: parentUuid, sessionId } = JSON.parse(readFileSync(path, 'utf8').trimEnd().split('\n').at(-1));
  const [uuid, id] = [randomUUID(), `toolu_${randomUUID()}`];
  const content = [{ type: 'tool_use', id, name: 'Write', input: { file_path: 'report.txt' } }];
  const message = { id: `msg_${uuid}`, role: 'assistant', model: MODEL, content };
  appendFileSync(path, `${JSON.stringify({ uuid, parentUuid, sessionId, type: 'assistant', message })}\n`);
  return { hook_event_name: 'PreToolUse', transcript_path: path, tool_name: 'Write', tool_use_id: id };
}

async function cosign({ workspace, receivers }) {
  const { state } = await updateWitness(workspace.ledger, receivers.witness, new AbortController().signal);
  if (state !== 'cosigning') fail(`The witness is ${state}.`);
}

const notify = (notifier) => notifier.round().then(() => notifier.settled());

/** A reviewer who has been told of all that waits. */
async function subscribe({ workspace, receivers, signer }) {
  const channels = new Channels({ chat: `slack=${receivers.chat}` }, 'https://ledger.example.org');
  const { caller } = await signer('reviewer');
  await changeNotifications(workspace, caller, channels, { slack: `${receivers.chat}/slack/secret` });
  const notifier = new Notifier(workspace, channels, { onFailure: (_, why) => fail(why), onError: fail });
  await notify(notifier);
  return notifier;
}

export const OUTSIDE = {
  'a hook, once more in a long session': {
    async prepare(w) {
      if (!w.session)
        await runHook(
          w,
          callTool((w.session = writeTranscript(w.path('.jsonl'), 50_000 * w.size, 2000, 100))),
        );
      const input = callTool(w.session);
      return { input, stdin: JSON.stringify(input), check: (output) => checkHook(JSON.parse(output)) };
    },
    library: (w, { input }) => runHook(w, input),
    CLI: (w) => ['hooks', 'run', '--ledger', w.url, '--no-checks'],
  },
  "a witness's cosignature": {
    async prepare(w) {
      await Witness.open({ state: w.receivers.state, logs: [w.workspace.ledger.verifierKey] });
      await cosign(w);
      await act(w.library, w.id);
    },
    library: cosign,
  },
  'a round of notifications, with nothing new to tell': {
    async prepare(w) {
      w.notifier ??= await subscribe(w);
      await w.library.events('audit', { type: 'noted', data: {} });
      return w.notifier;
    },
    library: (_, notifier) => notify(notifier),
  },
};
