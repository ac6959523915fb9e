import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import '../../../console/src/styles/base.css';
import '../../../console/src/styles/controls.css';
import '../../../console/src/styles/content.css';
import '../../../console/src/styles/frame.css';
import { InPacketContext } from '../../../console/src/api/in-packet.js';
import { cache } from '../../../console/src/api/reads.js';
import { answerRequestsWith } from '../../../console/src/api/request.js';
import { App } from './app.js';
import { readFromPacket } from './checker.js';
import { navigate, ROUTING } from './location.js';
import './verifier.css';

answerRequestsWith(readFromPacket);
// Nothing outlasts a reload, so the page always starts by asking for a packet.
navigate('/', { replace: true });

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={cache}>
    <InPacketContext value>
      <Router {...ROUTING}>
        <App />
      </Router>
    </InPacketContext>
  </QueryClientProvider>,
);
