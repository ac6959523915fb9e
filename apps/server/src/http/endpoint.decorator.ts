import { applyDecorators, HttpCode, type Type } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiOperation, ApiResponse, getSchemaPath } from '@nestjs/swagger';
import { type Permission, PERMISSIONS } from '@palimpsest/runtime';
import type { Measure } from './large-replies.js';
import { ProblemDto } from './replies.dto.js';

/** What the server must know about a route before it reads the body. */
export interface RoutePolicy {
  /**
   * The permission that the route's command checks. A caller who holds it in no scope is refused early, and
   * the command decides the rest. `token` admits any valid token, and `open` needs none.
   */
  access: Permission | 'token' | 'open';
  /** The body holds a password or a secret, so failed attempts are rate-limited. */
  secret?: true;
  /** The body is a file, which the route streams for itself. */
  upload?: true;
  /**
   * The command succeeds only through `Streams`, and running it twice does no harm. Its caller is then
   * `presumed`, which leaves the commit as the request's only trip to the store.
   */
  onlyAppends?: true;
  /** The reply may hold much recorded content. It waits for room for that, and is streamed. */
  holds?: Measure;
}

declare module 'fastify' {
  interface FastifyContextConfig {
    policy?: RoutePolicy;
  }
}

export interface EndpointOptions extends RoutePolicy {
  summary: string;
  description?: string;
  /** The DTO of a JSON reply, or the media types of any other reply. */
  reply: Type | readonly string[];
  /** The status of a success, where it is not Nest's default: 201 for a POST, and 200 otherwise. */
  status?: number;
}

/** Stands for Nest's default status until `openapi.ts`, which knows the route's method, replaces it. */
export const DEFAULT_SUCCESS = '2XX';

const problems = { 'application/problem+json': { schema: { $ref: getSchemaPath(ProblemDto) } } };

function describeAccess(access: RoutePolicy['access']): string {
  if (access === 'open') return 'Needs no token.';
  return access === 'token' ? 'Takes any token.' : `Roles: ${PERMISSIONS[access].join(', ')}.`;
}

/** Declares who may call a route, for `AuthGuard`, and describes the route in OpenAPI. Every route needs it. */
export function Endpoint(options: EndpointOptions): MethodDecorator {
  const { summary, description = '', access, secret, upload, onlyAppends, holds, reply, status } = options;
  const schema = { type: 'string', format: 'binary' };
  const success =
    typeof reply === 'function'
      ? { type: reply }
      : { content: Object.fromEntries(reply.map((mediaType) => [mediaType, { schema }])) };
  return applyDecorators(
    RouteConfig({ policy: { access, secret, upload, onlyAppends, holds } }),
    ApiOperation({ summary, description: `${description}\n\n${describeAccess(access)}`.trim() }),
    ApiResponse({ status: status ?? DEFAULT_SUCCESS, description: summary, ...success }),
    ApiResponse({ status: 'default', description: 'An RFC 9457 problem.', content: problems }),
    ...(status === undefined ? [] : [HttpCode(status)]),
    ...(access === 'open' ? [] : [ApiBearerAuth()]),
  );
}
