import type { MethodsDto } from '../../../server/src/signin/signin.dto.js';
import { useRead } from '../api/reads.js';

/** Returns the one origin at which passkeys work, and whether the page is there. Both wait for the server's answer. */
export function usePasskeyOrigin(): { origin?: string; isHere?: boolean } {
  const origin = useRead<MethodsDto>('/v1/sign-in').data?.passkeyOrigin;
  return origin ? { origin, isHere: origin === location.origin } : {};
}

/** Leads to this page at the address where passkeys work, if it was opened at another. */
export function PasskeysElsewhere() {
  const { origin, isHere } = usePasskeyOrigin();
  if (!origin || isHere) return null;
  return (
    <p>
      Passkeys work only at <a href={origin + location.pathname + location.search}>{origin}</a>. If that is
      not where people reach this server, its operator must set the public URL.
    </p>
  );
}
