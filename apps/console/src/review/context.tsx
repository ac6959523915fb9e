// The sections below the fact table, which show what else a summary can lose.
import { FINDING_GROUPS } from '@palimpsest/reporting';
import type { Attempt, Dossier } from '@palimpsest/runtime';
import { Link } from 'wouter';
import { useInPacket } from '../api/in-packet.js';
import { route } from '../api/request.js';
import { Findings } from '../conversations/findings.js';
import { Turn } from '../conversations/turn.js';
import { Absent } from '../design/absence.js';
import { Section } from '../design/page.js';
import { counted } from '../design/words.js';
import { Explain } from '../glossary/explain.js';
import { LostValues } from './lost-values.js';

export function ScreenFindings({
  dossier,
  attempt: { screen, findings },
}: {
  dossier: Dossier;
  attempt: Attempt;
}) {
  // Only under rules version 1 did the screen look for all of these.
  const soughtAll = dossier.kind !== 'ungated' && !dossier.checksMeaning;
  const groups = Object.entries(FINDING_GROUPS).map(([key, title]) => ({
    title,
    found: findings[key as keyof typeof FINDING_GROUPS],
  }));
  const clear = groups.filter(({ found }) => found.length === 0).map(({ title }) => title.toLowerCase());
  const counts = screen?.counts;
  // Only the server can screen a summary again.
  const mayListAll = !useInPacket();
  return (
    <Section
      title="What a comparison of the texts found"
      help={<Explain terms={['Screen', 'Fails', 'Suspect', 'Advice']} />}
    >
      <div className="card stack">
        {!screen && <p>This summary was not compared with the messages that it replaces.</p>}
        {groups
          .filter(({ found }) => found.length > 0)
          .map(({ title, found }) => (
            <div key={title} className="stack">
              <h3>
                {title} ({found.length})
              </h3>
              <Findings findings={found} />
            </div>
          ))}
        {screen && !counts && (
          <p>
            {counted(screen.findingCount, 'finding')}. Details: <Absent />
          </p>
        )}
        {counts && soughtAll && clear.length > 0 && <p>None found: {clear.join(', ')}.</p>}
        {counts && !soughtAll && clear.length === groups.length && (
          <p>
            Nothing beyond the facts above. This compares values and attachments, and does not read for
            meaning.
          </p>
        )}
        {counts && counts.absent > 0 && (
          <p className="quiet">
            Numbers, codes and similar values that the summary leaves out: {counts.absent} of {counts.values}.
          </p>
        )}
        {counts && counts.unlisted > 0 && mayListAll && (
          <LostValues
            conversation={dossier.conversation.id}
            revision={screen.revision}
            count={counts.absent}
          />
        )}
      </div>
    </Section>
  );
}

export function Cut({ dossier: { lineage, conversation, opened } }: { dossier: Dossier }) {
  const { covers, lastCovered, kept, earlier, evidence } = lineage;
  const before = route`/conversations/${conversation.id}/branch?at=${opened.position - 1}`;
  return (
    <Section
      title="What the summary replaces"
      help={<Explain terms={['Compaction', 'The cut', 'Evidence']} />}
      actions={<Link href={before}>Read the original in full</Link>}
    >
      <div className="card stack">
        <p>
          The summary replaces {counted(covers, 'message')}
          {earlier && (
            <>
              , among them <Link href={route`/compactions/${earlier}`}>an earlier summary</Link>
            </>
          )}
          {lastCovered ? ', ending with:' : '.'}
        </p>
        {lastCovered && <Turn {...lastCovered} />}
        <p>
          {kept.count > 0
            ? `Kept unchanged after it: ${counted(kept.count, 'message')}.`
            : 'No message is kept after it.'}
        </p>
        {kept.messages.map((turn) => (
          <Turn key={turn.revision} {...turn} />
        ))}
        {evidence.length > 0 && (
          <p>Kept outside the summary: {evidence.map(({ name, kind }) => name ?? kind).join(', ')}.</p>
        )}
      </div>
    </Section>
  );
}
