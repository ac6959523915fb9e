import { createHash } from 'node:crypto';

/** A Claude Code transcript about "Quillfeather", whose messages hold about 1 KB that does not compress. */
export function transcriptOf(count, session = 1) {
  const sessionId = `11111111-2222-4333-8444-${String(session).padStart(12, '0')}`;
  const lineOf = (_, n) => {
    const role = n % 2 ? 'assistant' : 'user';
    const noise = createHash('shake256', { outputLength: 750 }).update(`${session}/${n}`).digest('base64');
    const content = [{ type: 'text', text: `Quillfeather ${noise}` }];
    const message = { id: `msg_${n}`, role, model: 'claude-sonnet-5-5', content };
    return `${JSON.stringify({ uuid: `u${n}`, parentUuid: n ? `u${n - 1}` : null, sessionId, type: role, message })}\n`;
  };
  return Array.from({ length: count }, lineOf).join('');
}
