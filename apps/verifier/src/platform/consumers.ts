// `node:stream/consumers`.

export async function buffer(stream: AsyncIterable<Uint8Array | string>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

export const text = async (stream: AsyncIterable<Uint8Array | string>): Promise<string> =>
  new TextDecoder().decode(await buffer(stream));
