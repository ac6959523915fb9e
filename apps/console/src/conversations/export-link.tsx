import { Link } from 'wouter';
import { useInPacket } from '../api/in-packet.js';
import { withQuery } from '../api/request.js';

export const ExportLink = ({ conversation }: { conversation: string }) =>
  !useInPacket() && (
    <Link className="button" href={withQuery('/export', { conversation })}>
      Export…
    </Link>
  );
