import type { MappingReport } from '@palimpsest/authoring';
import { Notice } from '../design/status.js';
import { counted } from '../design/words.js';

/** A mapping that matches nothing gives no fact, and nothing else would show that. */
export function UnmatchedMappings({ report }: { report: MappingReport | undefined }) {
  if (!report || report.calls === 0 || report.unmatched.length === 0) return null;
  const { calls, conversations, unmatched, otherTools } = report;
  const tools = new Map(unmatched.map((mapping) => [mapping.tool, mapping.calls]));
  const pointersOf = (tool: string) => unmatched.flatMap((each) => (each.tool === tool ? each.pointer : []));
  return (
    <Notice tone="attention" title="Some mappings have matched no call">
      <p>
        They found nothing in the latest {counted(calls, 'tool call')} of{' '}
        {counted(conversations, 'conversation')}. The value may have been absent, or the pointer may be wrong.
      </p>
      <details>
        <summary>{counted(unmatched.length, 'mapping')}</summary>
        <ul>
          {[...tools].map(([tool, made]) => (
            <li key={tool}>
              <strong>{tool}</strong>
              {made === 0
                ? ': no successful call has this name'
                : `, in ${counted(made, 'call')}: ${pointersOf(tool).join(', ')}`}
            </li>
          ))}
        </ul>
      </details>
      {otherTools.length > 0 && (
        <p>Tools that were called, and that it does not name: {otherTools.join(', ')}.</p>
      )}
    </Notice>
  );
}
