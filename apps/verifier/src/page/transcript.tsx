import type { MessageView } from '@palimpsest/claude';
import type { ConversationSummary, TimelineEntry } from '@palimpsest/gate';
import type { TranscriptPage } from '@palimpsest/inspection';
import type { RawJson } from '@palimpsest/json';
import { Link } from 'wouter';
import { usePages } from '../../../console/src/api/reads.js';
import { route } from '../../../console/src/api/request.js';
import { Message, ToolsContext, toolsIn } from '../../../console/src/conversations/message.js';
import { Loaded, More } from '../../../console/src/design/loaded.js';
import { Section } from '../../../console/src/design/page.js';
import { Empty } from '../../../console/src/design/status.js';
import { Time } from '../../../console/src/design/time.js';
import { compactionAt, eventInTrail } from '../../../console/src/trail/links.js';

export function Transcript({ conversation: { id } }: { conversation: ConversationSummary }) {
  const transcript = usePages<TranscriptPage>(route`/packet/transcripts/${id}`);
  return (
    <Section title="All that was said" note="Oldest first, with the messages that a summary later replaced.">
      <Loaded from={transcript}>
        {({ pages }) => {
          const entries = pages.flatMap((page) => page.get('entries')?.items<TimelineEntry>() ?? []);
          if (entries.length === 0) return <Empty title="No messages" />;
          return (
            <ToolsContext value={toolsIn(entries.flatMap((entry) => entry.get('message') ?? []))}>
              <ol className="messages plain">
                {entries.map((entry) => (
                  <Entry key={entry.value.position} entry={entry} />
                ))}
              </ol>
            </ToolsContext>
          );
        }}
      </Loaded>
      <More of={transcript}>Show later messages</More>
    </Section>
  );
}

function Entry({ entry }: { entry: RawJson<TimelineEntry> }) {
  const { position, recordedAt, occurredAt, text, compaction } = entry.value;
  const message = entry.get<MessageView>('message');
  const when = (
    <small className="quiet">
      <Time at={occurredAt ?? recordedAt} /> · <Link href={eventInTrail(position)}>Event {position}</Link>
    </small>
  );
  if (message)
    return <Message message={message} pins={!!entry.get('pins')} isTyped={!entry.get('via')} when={when} />;
  return (
    <li className="notice attention">
      {when}
      <p>{compaction ? <Link href={compactionAt(compaction, position)}>{text}</Link> : text}</p>
    </li>
  );
}
