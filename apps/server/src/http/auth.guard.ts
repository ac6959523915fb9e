import { authenticate, knownCaller } from '@palimpsest/identity';
import { invalidField, Problem } from '@palimpsest/problem';
import {
  type Caller,
  type Permission,
  PERMISSIONS,
  requireAnywhere,
  type Workspace,
} from '@palimpsest/runtime';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { checkCsrf, isActivity, sessionCookieOf } from './cookies.js';
import { RateLimiter } from './rate-limiter.js';
import type { RoutePolicy } from './endpoint.decorator.js';

const REQUESTS_PER_SECOND = 50_000;
const BAD_TOKENS_PER_MINUTE = 60;
const BAD_PASSWORDS_PER_MINUTE = 20;
const OPEN_BODY_BYTES = 16 * 1024;
const PRESUMED_BODY_BYTES = 256 * 1024;
/** The console, the offline verifier and the OpenAPI pages are the only routes that no controller declares. */
const PUBLIC_PAGES = /^\/(\*?$|assets\/|verify\.html$|docs($|[/-]))/;

declare module 'fastify' {
  interface FastifyRequest {
    caller?: Caller | null;
    /** The caller's account was not read for this request. */
    presumed?: boolean;
  }
}

/** Returns the token in the Authorization header, or else the session in the browser's cookie. */
export function bearerOf(request: FastifyRequest): string {
  const [, token] = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '') ?? [];
  if (token) return token;
  const session = sessionCookieOf(request);
  if (session) {
    checkCsrf(request);
    return session;
  }
  const message = 'Send a token as "Authorization: Bearer TOKEN". `palimpsest tokens create` makes one.';
  throw new Problem('unauthenticated', 'token-required', message);
}

export const noRoute = (): Problem =>
  new Problem('not-found', 'no-route', 'There is no such route. /docs lists them.');

const wasRefused = ({ statusCode }: FastifyReply): boolean => statusCode === 401 || statusCode === 403;

/**
 * Authenticates each request, and refuses a caller who lacks the route's permission.
 *
 * The guard is a Fastify `onRequest` hook and not a Nest `CanActivate`, because Nest runs its guards only
 * after the body has been read, and a stranger must not make the server read 64 MiB.
 */
export class AuthGuard {
  readonly #requests: RateLimiter;
  readonly #badTokens = new RateLimiter(BAD_TOKENS_PER_MINUTE, 60, 'bad tokens a minute from this address');
  readonly #badPasswords = new RateLimiter(BAD_PASSWORDS_PER_MINUTE, 60, 'failed attempts a minute');

  constructor(
    private readonly workspace: Workspace,
    rateLimit = REQUESTS_PER_SECOND,
  ) {
    this.#requests = new RateLimiter(rateLimit, 1, 'requests a second from this account');
  }

  /** Guards every route that is added from now on. A route without `@Endpoint` stops the server's start. */
  register(fastify: FastifyInstance): void {
    fastify.decorateRequest('caller', null).decorateRequest('presumed', false);
    // Without this hook, Fastify would read the body of a request that matches no route.
    fastify.addHook('onRequest', ({ is404, method }, _reply, done) =>
      done(is404 && method !== 'GET' ? noRoute() : undefined),
    );
    fastify.addHook('onRoute', (route) => {
      const policy = route.config?.policy;
      if (!policy) {
        if (PUBLIC_PAGES.test(route.url)) return;
        throw new Error(`The route ${route.url} does not say who may call it. Give it @Endpoint.`);
      }
      if (policy.access === 'open') route.bodyLimit = OPEN_BODY_BYTES;
      route.onRequest = (request, reply, done) => {
        if (policy.onlyAppends && this.#presume(policy, request)) return done();
        this.#check(policy, request, reply).then(() => done(), done);
      };
    });
  }

  /** Refuses a caller who holds the permission in no scope. The command checks the record's own scope. */
  authorize(caller: Caller, permission: Permission): void {
    requireAnywhere(caller, PERMISSIONS[permission]);
  }

  /** Reads the account of a caller who was presumed, and refuses one who may no longer use the route. */
  async confirm(request: FastifyRequest): Promise<void> {
    const { access } = request.routeOptions.config.policy!;
    request.presumed = false;
    request.caller = await this.#authenticate(request);
    if (access !== 'open' && access !== 'token') this.authorize(request.caller, access);
  }

  /** Admits a token that this process has checked before. A large body is read only for a caller who is confirmed. */
  #presume({ access }: RoutePolicy, request: FastifyRequest): boolean {
    if (!(Number(request.headers['content-length']) <= PRESUMED_BODY_BYTES)) return false;
    const caller = knownCaller(this.workspace, bearerOf(request));
    // A token that has lost its role may have been given it again.
    if (!caller?.grants.length) return false;
    request.presumed = true;
    this.#admit(access, request, caller);
    return true;
  }

  #admit(access: RoutePolicy['access'], request: FastifyRequest, caller: Caller): void {
    request.caller = caller;
    this.#requests.take(caller.actor);
    if (access !== 'open' && access !== 'token') this.authorize(caller, access);
    if (request.url.includes('%00')) throw invalidField('url', 'must not hold a NUL character.');
  }

  async #check({ access, secret }: RoutePolicy, request: FastifyRequest, reply: FastifyReply): Promise<void> {
    if (access === 'open') return secret && this.#limitAnonymousAttempts(request.ip, reply);
    const caller = await this.#authenticate(request);
    this.#admit(access, request, caller);
    if (!secret) return;
    this.#badPasswords.check(caller.actor);
    reply.raw.once('close', () => wasRefused(reply) && this.#badPasswords.count(caller.actor));
  }

  /** Only bad tokens are limited by address, since good ones may come through the same proxy. */
  async #authenticate(request: FastifyRequest): Promise<Caller> {
    const bearer = bearerOf(request);
    try {
      return await authenticate(this.workspace, bearer, isActivity(request));
    } catch (error) {
      if (error instanceof Problem && error.kind === 'unauthenticated') this.#badTokens.take(request.ip);
      throw error;
    }
  }

  /** An attempt counts as failed until it has succeeded, so that a burst cannot queue up password hashing. */
  #limitAnonymousAttempts(address: string, reply: FastifyReply): void {
    this.#badPasswords.take(address);
    reply.raw.once('finish', () => !wasRefused(reply) && this.#badPasswords.count(address, -1));
  }
}
