import { accountOfSecret } from '@palimpsest/identity';
import { Problem } from '@palimpsest/problem';
import type { Workspace } from '@palimpsest/runtime';
import { parseCookie, stringifySetCookie } from 'cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { createHash } from 'node:crypto';

export const CSRF_HEADER = 'x-palimpsest-csrf';

/** The flow's cookie must come back with the provider's redirect, which is from another site. */
const SAME_SITE = { session: 'strict', flow: 'lax' } as const;
type Kind = keyof typeof SAME_SITE;

declare module 'fastify' {
  interface FastifyInstance {
    cookieSettings: { suffix: string; origin: string | undefined };
  }
}

/** Cookies ignore ports, so each ledger names its own, and two on one machine do not sign each other out. */
export function useCookies(
  fastify: FastifyInstance,
  { ledger }: Workspace,
  origin: string | undefined,
): void {
  fastify.decorate('cookieSettings', {
    suffix: createHash('sha256').update(ledger.firstKey).digest('hex').slice(0, 8),
    origin,
  });
}

/** Returns where browsers reach the console: at the public URL, or else at this port of localhost. */
export function consoleOriginOf({ server, socket }: FastifyRequest): string {
  const [scheme, usualPort] = 'encrypted' in socket ? ['https', 443] : ['http', 80];
  // Every POST asks, so this spells the origin out and parses no URL.
  const { localPort = usualPort } = socket;
  return (
    server.cookieSettings.origin ?? `${scheme}://localhost${localPort === usualPort ? '' : `:${localPort}`}`
  );
}

/** Anyone can forge these headers, but doing so only makes the sender's own cookie stricter. */
const isBehindTls = ({ server, headers, protocol }: FastifyRequest): boolean =>
  [server.cookieSettings.origin, protocol, headers['x-forwarded-proto'], headers.origin].some((value) =>
    String(value).startsWith('https'),
  );

/** Browsers let no other host, and no plain connection, set a cookie whose name starts with `__Host-`. */
const nameOf = ({ server }: FastifyRequest, kind: Kind, secure: boolean): string =>
  `${secure ? '__Host-' : ''}palimpsest-${kind}-${server.cookieSettings.suffix}`;

export function readCookie(request: FastifyRequest, kind: Kind): string | undefined {
  const cookies = parseCookie(request.headers.cookie ?? '');
  return cookies[nameOf(request, kind, true)] ?? cookies[nameOf(request, kind, isBehindTls(request))];
}

/** Sets a cookie that lasts until the browser closes. Without a value, clears the cookie. */
export function setCookie(reply: FastifyReply, kind: Kind, value?: string): void {
  const secure = isBehindTls(reply.request);
  const attributes = {
    path: '/',
    httpOnly: true,
    secure,
    sameSite: SAME_SITE[kind],
    maxAge: value ? undefined : 0,
  };
  reply.header(
    'set-cookie',
    stringifySetCookie(nameOf(reply.request, kind, secure), value ?? '', attributes),
  );
}

export function sessionCookieOf(request: FastifyRequest): string | undefined {
  const value = readCookie(request, 'session');
  return value && accountOfSecret('session', value) && value;
}

/** Another origin's page cannot add a header without a CORS preflight, and this server grants none. */
export function checkCsrf({ method, headers }: FastifyRequest): void {
  if (method === 'GET' || method === 'HEAD') return;
  if (headers[CSRF_HEADER] === '1' && (headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin') return;
  const message = `A request that sets or relies on the cookie must come from this origin, with "${CSRF_HEADER}: 1".`;
  throw new Problem('forbidden', 'csrf', message);
}

/** Tells whether a request keeps its session alive. A live stream or a page that refreshes itself does not. */
export const isActivity = ({ headers, routeOptions }: FastifyRequest): boolean =>
  headers['x-background'] === undefined && routeOptions.url !== '/v1/events/live';
