import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import { MAX_JSON_BYTES, stringify } from '@palimpsest/json';
import { hasCode, invalidField, Problem, type ProblemKind, type ProblemCode } from '@palimpsest/problem';
import { damageIn, type Workspace } from '@palimpsest/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { STATUS_CODES } from 'node:http';
import { describeError, type Logger } from '../logging/logger.js';
import { describeRequest, REQUEST_ID_HEADER } from '../logging/requests.js';
import { type AuthGuard, noRoute } from './auth.guard.js';
import { MAX_BODY_BYTES, MAX_BODY_MIB } from './body-limits.js';
import { unsupportedMedia } from './json-body.js';

const STATUSES: Record<ProblemKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  precondition: 412,
  'too-large': 413,
  'rate-limited': 429,
  unavailable: 503,
  integrity: 500,
};
const STATUS_OF_CODE: Partial<Record<ProblemCode, number>> = {
  'not-acceptable': 406,
  'unsupported-media-type': 415,
  // A 403 would count as a failed signing, and this is the first half of every signing by passkey.
  'assertion-required': 428,
  'internal-error': 500,
};
/** These 503s are refusals and not failures. They come in floods, and the request metrics count them. */
const EXPECTED_503S: readonly Problem['code'][] = ['overloaded', 'not-ready'];

/** Turns any error into a problem. Nest's and Fastify's messages are replaced, since they may quote the request. */
function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number })?.statusCode;
  if (status === 404) return noRoute();
  if (status === 413) {
    const lowered = MAX_BODY_BYTES < MAX_JSON_BYTES ? " while the server's heap is under 2 GiB" : '';
    const message = `The body is too large. The limit is ${MAX_BODY_MIB} MiB${lowered}, or 16 KiB without a token.`;
    return new Problem('too-large', 'body-too-large', message, { field: 'body' });
  }
  if (status === 415) return unsupportedMedia();
  if (status && status < 500)
    return invalidField('request', 'is malformed: check its URL and its Content-Length.');
  return new Problem(
    'unavailable',
    'internal-error',
    'The server failed. Its log has the cause; it is safe to retry with the same Idempotency-Key.',
  );
}

export function problemBody(error: unknown) {
  const { kind, code, message: detail, details } = asProblem(error);
  const status = STATUS_OF_CODE[code] ?? STATUSES[kind];
  return { ...details, type: 'about:blank', title: STATUS_CODES[status], status, code, detail };
}

export function sendProblem(
  error: unknown,
  request: FastifyRequest,
  reply: FastifyReply,
  logger: Logger,
): void {
  const body = problemBody(error);
  const { status, code, retryAfter } = body as typeof body & { retryAfter?: number };
  if (status >= 500 && !EXPECTED_503S.includes(code))
    logger.failure({ event: 'request-failed', ...describeRequest(request), code, ...describeError(error) });
  else logger.activity({ event: 'request-refused', ...describeRequest(request), status, code });
  if (reply.raw.headersSent) return void reply.raw.destroy();
  // A malformed URL is refused before the hook that sets this header.
  reply.header(REQUEST_ID_HEADER, request.id);
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 429 || status === 503) reply.header('retry-after', retryAfter ?? 1);
  // Closing on a client that is still sending would reset the connection before it reads the refusal.
  reply.removeHeader('connection').removeHeader('content-disposition');
  void reply.code(status).type('application/problem+json').send(stringify(body));
}

const isRefusal = (error: unknown): boolean => problemBody(error).status < 500;

/** Answers every error as an RFC 9457 problem. Damage that any route meets is reported first. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  readonly #retried = new WeakSet<FastifyRequest>();

  constructor(
    private readonly workspace: Workspace,
    private readonly guard: AuthGuard,
    private readonly logger: Logger,
  ) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const [request, reply] = host.getArgs<[FastifyRequest, FastifyReply]>();
    const refuse = async (cause: unknown) => {
      await this.workspace.integrity.report(damageIn(cause));
      sendProblem(cause, request, reply, this.logger);
    };
    if (hasCode(error, 'account-changed') && !this.#retried.has(request))
      this.#retry(request, reply).catch(refuse);
    // Whoever has lost their token must not learn from a refusal what the ledger holds.
    else if (request.presumed && isRefusal(error))
      void this.guard.confirm(request).then(() => refuse(error), refuse);
    else void refuse(error);
  }

  /** Runs the request once more, with the account as it is now. The first try recorded nothing. */
  async #retry(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    this.#retried.add(request);
    await this.guard.confirm(request);
    await request.routeOptions.handler.call(request.server, request, reply);
  }
}
