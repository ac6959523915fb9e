import type { RawJson } from '@palimpsest/json';
import { hasCode, invalidField } from '@palimpsest/problem';
import { withoutCredentials } from './credentials.js';
import { type Answer, succeeded } from './failure.js';
import { isObject, isStrings, textAt, valueAt } from './fields.js';
import { checkContent, checkMessage, type Exchange, type Message } from './message.js';
import { tryParse } from './parse.js';
import { assembleStream } from './sse.js';

/** Reads one line of an exchange log. A call that the API refused is recorded whatever its request held. */
export function parseExchange(raw: RawJson): Exchange {
  const line = raw.value;
  if (!isObject(line)) throw invalidField('exchange', 'must be an object with request, status and response.');
  const sent = raw.get('request');
  if (!sent || !isObject(line.request))
    throw invalidField('request', 'must be the body that was sent, as an object.');
  const request = withoutCredentials(sent);
  const { requestId, betas } = line;
  if (requestId != null && typeof requestId !== 'string')
    throw invalidField('requestId', 'must be a string.');
  if (betas != null && !isStrings(betas)) throw invalidField('betas', 'must be a list of strings.');
  const exchange: Exchange = {
    request,
    ...parseAnswer(raw),
    requestId: requestId ?? undefined,
    betas: betas ?? undefined,
  };
  if (succeeded(exchange)) {
    messagesOf(request);
    if (!isObject(exchange.response?.value))
      throw invalidField('response', 'must be the body that Claude sent, as an object.');
    checkContent(valueAt(exchange.response.value, 'content') ?? [], 'response.content');
  }
  return exchange;
}

/** Reads an answer from `status` and either `response` or `stream`. */
export function parseAnswer(raw: RawJson): Answer {
  const status = valueAt(raw.value, 'status');
  if (
    typeof status !== 'number' ||
    !Number.isInteger(status) ||
    (status !== 0 && (status < 100 || status > 599))
  ) {
    throw invalidField('status', 'must be the HTTP status as a number, or 0 where no response arrived.');
  }
  const response = raw.get('response');
  if (response && response.text !== 'null') return { status, response };
  const stream = valueAt(raw.value, 'stream');
  if (stream == null) return { status };
  if (typeof stream !== 'string') throw invalidField('stream', 'must be the text of the event stream.');
  // A refused call has a plain body, even where a stream was asked for.
  if (status >= 300) return { status, response: tryParse(stream, 'stream') ?? raw.get('stream') };
  const assembled = assembleStream(stream);
  return { status: assembled.status ?? status, response: assembled.response };
}

const checked = new WeakMap<RawJson, readonly Message[]>();
/** By its first message, the list that was last checked. */
const checkedFrom = new WeakMap<RawJson, readonly Message[]>();

/**
 * Returns a request's messages. Each call returns the same objects, so each is checked and fingerprinted
 * once.
 */
export function messagesOf(request: RawJson): readonly Message[] {
  const known = checked.get(request);
  if (known) return known;
  const list = request.get('messages');
  if (!list?.isArray) throw invalidField('request.messages', 'must be a list of messages.');
  const items = list.items();
  // The proxy gives each call of a conversation the same objects for the history that it repeats.
  const before = (items[0] && checkedFrom.get(items[0])) ?? [];
  const messages = items.map((message, index) =>
    before[index] === message ? (message as Message) : checkMessage(message, 'request.messages', index),
  );
  checked.set(request, messages);
  if (items[0]) checkedFrom.set(items[0], messages);
  return messages;
}

/** Returns the messages that a call sent, or undefined if the call failed and they are malformed. */
export function messagesSent(exchange: Exchange): readonly Message[] | undefined {
  try {
    return messagesOf(exchange.request);
  } catch (error) {
    if (succeeded(exchange) || !hasCode(error, 'invalid-field')) throw error;
    return undefined;
  }
}

export const asksForSummary = (request: RawJson): boolean => isObject(request.get('compaction')?.value);

/** Returns the id of the response that a request to a server-held thread goes on from. */
export const previousMessageId = (request: RawJson): string | undefined =>
  textAt(request.get('thread')?.value, 'previous_message_id');
