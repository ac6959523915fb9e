import { randomBytes, randomUUID } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inScratchFolder, measureCommand } from './command.js';
import { CONNECTIONS, messagesPath, startConversations } from './http-load.js';
import { atMost, type Result } from './measure.js';
import { hasRealMessages, NO_REAL_MESSAGES, realMessages } from './real-messages.js';
import { withServer } from './scale/server.js';

const TARGET = 1.4;
const REPEATS = 5;

const bytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
const sizeOf = (messages: string[]) => messages.reduce((sum, each) => sum + Buffer.byteLength(each), 0);

/** Appends each conversation's messages one at a time, and returns all the bytes of the stopped server's data folder. */
function bytesStored(conversations: string[][]): Promise<number> {
  return inScratchFolder(async (folder) => {
    const created = measureCommand(folder, 'tokens', 'create', '--role', 'app', '--name', 'bench', '--json');
    const { token } = JSON.parse(created.stdout);
    await withServer(folder, async (url) => {
      async function send(path: string, body?: string) {
        const headers = {
          authorization: `Bearer ${token}`,
          ...(body && { 'content-type': 'application/json', 'idempotency-key': randomUUID() }),
        };
        const reply = await fetch(url + path, { method: body ? 'POST' : 'GET', headers, body });
        const text = await reply.text();
        if (!reply.ok) throw new Error(text);
      }
      await startConversations(url, token);
      const writers = conversations.map(async (messages, writer) => {
        for (const message of messages) await send(messagesPath(writer), `{"messages":[${message}]}`);
      });
      await Promise.all(writers);
      // A list is answered only once the projections have caught up.
      await send('/v1/conversations?limit=1');
    });
    return bytesIn(join(folder, 'data'));
  });
}

async function realTurns(each: number): Promise<Result> {
  const all = realMessages();
  const conversations = Array.from({ length: CONNECTIONS }, (_, writer) =>
    Array.from({ length: each }, (_, turn) => all[(writer * each + turn) % all.length]),
  );
  const [sent, count] = [sizeOf(conversations.flat()), CONNECTIONS * each];
  const stored = await bytesStored(conversations);
  const detail = `${Math.round(stored / count)} bytes for each of ${count} messages of ${Math.round(sent / count)}`;
  return atMost('Disk for real messages, over their size', stored / sent, TARGET, detail);
}

async function repeatedAttachments(): Promise<Result> {
  const withPdf = () => {
    const source = {
      type: 'base64',
      media_type: 'application/pdf',
      data: randomBytes(1e6).toString('base64'),
    };
    return JSON.stringify({ role: 'user', content: [{ type: 'document', source }] });
  };
  const messages = Array.from({ length: 8 }, withPdf);
  const stored = await bytesStored(messages.map((message) => Array(REPEATS).fill(message)));
  return atMost(
    `Disk for attachments sent ${REPEATS} times, over one copy`,
    stored / sizeOf(messages),
    TARGET,
  );
}

export async function run({ quick }: { quick: boolean }): Promise<Result[]> {
  if (!hasRealMessages) console.error(NO_REAL_MESSAGES);
  return [...(hasRealMessages ? [await realTurns(quick ? 72 : 180)] : []), await repeatedAttachments()];
}
