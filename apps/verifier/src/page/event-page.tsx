import type { EventInPacket } from '@palimpsest/inspection';
import { Link } from 'wouter';
import { useRawJson } from '../../../console/src/api/reads.js';
import { route } from '../../../console/src/api/request.js';
import { useFilters } from '../../../console/src/design/form.js';
import { Loaded } from '../../../console/src/design/loaded.js';
import { Details, Page, Section } from '../../../console/src/design/page.js';
import { Json } from '../../../console/src/design/text.js';
import { EventTime } from '../../../console/src/design/time.js';
import { pageOfEvent } from '../../../console/src/trail/links.js';

/** Shows one event, at the address where the console would show it in the trail. */
export function EventPage() {
  const { first: position = '' } = useFilters();
  const reading = useRawJson<EventInPacket>(route`/packet/events/${position}`);
  return (
    <Page title={`Event ${position}`}>
      <Loaded from={reading}>
        {(event) => {
          const { text, by, at, occurredAt, type, absence } = event.value;
          const [body, page] = [event.get('body'), pageOfEvent(event.value)];
          return (
            <>
              <div className="card">
                <Details
                  of={{
                    What: text,
                    Who: by,
                    When: <EventTime at={at} occurredAt={occurredAt} />,
                    Type: <code>{type}</code>,
                    'See also': page && <Link href={page.href}>{page.name}</Link>,
                  }}
                />
              </div>
              <Section title="Content">
                <div className="card">{body ? <Json of={body} /> : `It is ${absence}.`}</div>
              </Section>
              <Section title="Envelope">
                <div className="card">
                  <Json of={event.get('envelope')!} />
                </div>
              </Section>
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
