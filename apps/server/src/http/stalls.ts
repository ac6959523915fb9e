import type { Server } from 'node:http';

const STALL_SECONDS = 30;

/**
 * Cuts off a peer that takes none of its reply, or sends none of its body, for that long: it would keep an
 * export, a subscription or room for its body for good. A slow peer, or one that waits for us, is left alone.
 */
export function cutOffStalled(server: Server, seconds = STALL_SECONDS): void {
  server.setTimeout(seconds * 1000);
  server.prependListener('request', (request, response) =>
    response.on('timeout', () => {
      const { socket } = request;
      if (socket.writableLength > 0 || (!request.complete && request.readableLength === 0)) socket.destroy();
    }),
  );
}
