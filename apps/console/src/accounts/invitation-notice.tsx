import { Notice } from '../design/status.js';
import { Copyable } from '../design/text.js';
import { Time } from '../design/time.js';
import { usePasskeyOrigin } from '../signing/passkey-origin.js';

/**
 * The link names the public URL, or else this page's address: by name, since passkeys work at no IP address.
 * The secret is its fragment, which a browser sends to no server and no proxy.
 */
function InvitationLink({ secret }: { secret: string }) {
  const { origin } = usePasskeyOrigin();
  const here = location.origin.replace(/\/\/(127\.0\.0\.1|\[::1\])/, '//localhost');
  const home = origin && new URL(origin).hostname !== 'localhost' ? origin : here;
  return <Copyable text={`${home}/invitation#${secret}`} />;
}

interface InvitationNoticeProps {
  name: string;
  invitation: { secret: string; expiresAt: string };
}

export function InvitationNotice({ name, invitation: { secret, expiresAt } }: InvitationNoticeProps) {
  return (
    <Notice tone="good" title={`Send this link to ${name}`}>
      <InvitationLink secret={secret} />
      <p>
        It is shown only now, works once, and lapses on <Time at={expiresAt} />.
      </p>
    </Notice>
  );
}
