import { type SigningTime, whoseSignature } from '@palimpsest/domain';
export const localZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

const formats = new Map<string, Intl.DateTimeFormat>();

export function timeText(at: string, timeZone = localZone()): string {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat('en-GB', {
      day: 'numeric',
      month: 'short',
      year: 'numeric',
      hour: '2-digit',
      minute: '2-digit',
      second: '2-digit',
      timeZoneName: 'short',
      timeZone,
    });
  formats.set(timeZone, format);
  return format.format(new Date(at));
}

/** Shows an absolute time with its zone, which is the reader's unless another is given. */
export function Time({ at, zone }: { at: string | null | undefined; zone?: string }) {
  if (!at) return null;
  return (
    <time dateTime={at} title={at}>
      {timeText(at, zone)}
    </time>
  );
}

/** A source's clock this close to the ledger's tells the reader nothing more. */
const SAME_TIME_MS = 60_000;

/** Shows when an event happened. If it was recorded at another time, as an import is, it shows both. */
export function EventTime({ at, occurredAt }: { at: string | undefined; occurredAt?: string }) {
  if (!at || !occurredAt || Math.abs(Date.parse(at) - Date.parse(occurredAt)) <= SAME_TIME_MS)
    return <Time at={at} />;
  return (
    <div>
      <Time at={occurredAt} />
      <div className="quiet">
        Recorded <Time at={at} />
      </div>
    </div>
  );
}

/** Shows a signature's time in the zone in which it was given, and names that zone. */
export const ZonedTime = ({ signedAt, zone }: { signedAt?: string; zone?: string }) => (
  <>
    <Time at={signedAt} zone={zone} />
    {zone && zone !== 'UTC' && ` (${zone})`}
  </>
);

export const SignedAt = (signed: Partial<SigningTime> & Pick<SigningTime, 'method'>) => (
  <div className="quiet">
    Signed <ZonedTime {...signed} />. {whoseSignature(signed)}
  </div>
);
