import { Notice } from '../design/status.js';
import { Copyable } from '../design/text.js';
import { Time } from '../design/time.js';

interface InvitationNoticeProps {
  name: string;
  invitation: { secret: string; expiresAt: string };
}

/** The secret is the address's fragment, which a browser sends to no server and no proxy. */
export function InvitationNotice({ name, invitation: { secret, expiresAt } }: InvitationNoticeProps) {
  return (
    <Notice tone="good" title={`Send this link to ${name}`}>
      <Copyable text={`${location.origin}/invitation#${secret}`} />
      <p>
        It is shown only now, works once, and lapses on <Time at={expiresAt} />.
      </p>
    </Notice>
  );
}
