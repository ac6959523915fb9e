import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { RawJson } from '@palimpsest/json';
import type { Idempotency } from '@palimpsest/ledger';
import { invalidField } from '@palimpsest/problem';
import type { Caller } from '@palimpsest/runtime';
import type { FastifyRequest } from 'fastify';
import { bearerOf } from './auth.guard.js';
import { consoleOriginOf } from './cookies.js';

const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;
const NO_SECRETS = {
  password: undefined,
  newPassword: undefined,
  code: undefined,
  proof: undefined,
  passkey: undefined,
};

function idempotencyOf(request: FastifyRequest, actor: string): Idempotency | undefined {
  const key = request.headers['idempotency-key'];
  if (key === undefined) return undefined;
  if (typeof key !== 'string' || key.length === 0 || key.length > 255)
    throw invalidField('Idempotency-Key', 'must be 1 to 255 characters.');
  const body = request.body as RawJson | undefined;
  const content =
    ((body?.get('password') ?? body?.get('proof') ?? body?.get('passkey')?.get('ticket'))
      ? body.with(NO_SECRETS)
      : body
    )?.text ?? '{}';
  return { owner: `${actor} ${request.url.split('?', 1)[0]}`, key, content };
}

function expectedOf({ headers }: FastifyRequest): number | undefined {
  const tag = headers['if-match'];
  if (tag === undefined || tag === '*') return undefined;
  const [, , revision] = /^(?:W\/)?("?)(-1|\d{1,15})\1$/.exec(tag) ?? [];
  if (revision === undefined) throw invalidField('If-Match', 'must be one revision, such as "12".');
  return Number(revision);
}

/** Returns what a proof of re-authentication is bound to: the path, and the body without the credentials. */
export function signedRequest(path: string, body: RawJson): string {
  const fields = body.with({ ...NO_SECRETS, username: undefined, zone: undefined }).members();
  return JSON.stringify([path, ...[...fields].map(([name, { text }]) => [name, text]).sort()]);
}

function callerOf(request: FastifyRequest): Caller {
  const { caller, method, headers } = request;
  if (!caller) throw new Error('An open route cannot use @CurrentCaller');
  // The W3C asks that a malformed trace context be ignored.
  const trace = TRACEPARENT.exec(String(headers.traceparent))?.[0];
  const { actor, kind, grants, account } = caller;
  if (method !== 'POST') return { actor, kind, grants, account, trace };
  const body = request.body instanceof RawJson ? request.body : undefined;
  return {
    actor,
    kind,
    grants,
    account,
    trace,
    presumed: request.presumed,
    request: body?.get('proof') && signedRequest(request.url, body),
    idempotency: idempotencyOf(request, actor),
    expected: expectedOf(request),
    origin: consoleOriginOf(request),
  };
}

const fromRequest = (read: (request: FastifyRequest) => unknown) =>
  createParamDecorator((_data: unknown, context: ExecutionContext) => read(context.getArgByIndex(0)));

/** Injects the authenticated caller, with the request's idempotency key, expected revision and trace. */
export const CurrentCaller = fromRequest(callerOf);
/** Injects the token or session that authenticated the request. */
export const BearerToken = fromRequest(bearerOf);
