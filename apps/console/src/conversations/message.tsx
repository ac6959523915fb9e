import {
  isFromTool,
  isToolCall,
  isToolError,
  isToolResult,
  jsonIn,
  type Message as RecordedMessage,
  rawBlocksOf,
  resultBlocksOf,
  textIn,
} from '@palimpsest/claude';
import type { RawJson } from '@palimpsest/json';
import { createContext, type ReactNode, use, useState } from 'react';
import { LaidOut } from '../design/laid-out.js';
import { Badge } from '../design/status.js';
import { Json, LongText } from '../design/text.js';
import { label } from '../design/words.js';
import { speakerName } from './turn.js';

const PICTURES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** The tool of each call on the page, by the call's id, so that a result can say what it answers. */
export const ToolsContext = createContext<ReadonlyMap<string | undefined, string | undefined>>(new Map());

export const toolsIn = (messages: RawJson[]) =>
  new Map(
    messages
      .flatMap(rawBlocksOf)
      .filter(isToolCall)
      .map((call) => [textIn(call, 'id'), textIn(call, 'name')]),
  );

interface MessageProps {
  message: RecordedMessage;
  /** It carries a repair's pins: beside the user's own words if `isTyped`, and otherwise alone. */
  pins: boolean;
  isTyped: boolean;
  /** A link led to this message. */
  isCited?: boolean;
  /** Stands above the content. */
  when?: ReactNode;
}

const reveal = (item: HTMLLIElement | null) => item?.scrollIntoView({ block: 'center' });

/** Shows a turn as inert text: no markup is read, and nothing that it names is fetched. */
export function Message({ message, pins, isTyped, isCited, when }: MessageProps) {
  const [isExact, setExact] = useState(false);
  const { role } = message.value;
  const blocks = rawBlocksOf(message);
  const speaker = pins && !isTyped ? 'ledger' : isFromTool(message) ? 'tool' : role;
  const isMixed = speaker === 'user' && blocks.some(isToolResult);
  return (
    <li
      className={`message ${speaker}`}
      aria-current={isCited || undefined}
      ref={isCited ? reveal : undefined}
    >
      <div>
        <strong>{isMixed ? 'Tool result, and user' : speakerName(speaker)}</strong>
        <button type="button" className="link" onClick={() => setExact(!isExact)}>
          {isExact ? 'Readable' : 'As sent'}
        </button>
      </div>
      <div className="stack">
        {when}
        {pins && (
          <p>
            <Badge tone="attention">Pins of a repaired summary</Badge>{' '}
            {isTyped
              ? 'The ledger wrote the pins that are sent with this turn.'
              : 'The ledger wrote this, not the user.'}
          </p>
        )}
        {isExact ? (
          <Json of={message} />
        ) : speaker === 'ledger' ? (
          <Pins of={blocks} />
        ) : (
          <Blocks of={blocks} />
        )}
      </div>
    </li>
  );
}

const Blocks = ({ of, isResult }: { of: RawJson[]; isResult?: boolean }) =>
  of.map((block, index) => <Content key={index} block={block} isResult={isResult} />);

/** The ledger writes a few sentences, and then each pin as a line of JSON. */
const Pins = ({ of }: { of: RawJson[] }) =>
  of
    .flatMap((block) => (textIn(block, 'text') ?? block.text).split('\n'))
    .map((line, index) => {
      const pin = jsonIn(line);
      return pin ? (
        <Part key={index} title="Pin">
          <LaidOut of={pin} />
        </Part>
      ) : (
        <LongText key={index} text={line} />
      );
    });

const Part = ({ title, children }: { title: ReactNode; children: ReactNode }) => (
  <div className="part">
    <small>{title}</small>
    {children}
  </div>
);

function ToolResult({ block }: { block: RawJson }) {
  const tool = use(ToolsContext).get(textIn(block, 'tool_use_id'));
  const blocks = resultBlocksOf(block);
  return (
    <Part
      title={
        <>
          {isToolError(block) ? <Badge tone="bad">Error</Badge> : 'Result'} from{' '}
          {tool ? <code>{tool}</code> : 'an earlier call'}
        </>
      }
    >
      {blocks.length > 0 ? <Blocks of={blocks} isResult /> : <span className="quiet">It is empty.</span>}
    </Part>
  );
}

function Content({ block, isResult }: { block: RawJson; isResult?: boolean }): ReactNode {
  const type = textIn(block, 'type') ?? 'unknown';
  const source = block.get('source');
  const mediaType = textIn(source, 'media_type') ?? '';
  const input = block.get('input');

  if (type === 'text') {
    const text = textIn(block, 'text') ?? '';
    const json = isResult ? jsonIn(text) : undefined;
    return json ? <LaidOut of={json} /> : <LongText text={text} code={isResult} />;
  }
  if (type === 'compaction')
    return (
      <Part title={<Badge tone="attention">Summary, in place of the earlier turns</Badge>}>
        <LongText text={textIn(block, 'content') ?? ''} />
      </Part>
    );
  if (isToolCall(block) && input)
    return (
      <Part
        title={
          <>
            Calls <code>{textIn(block, 'name')}</code>
          </>
        }
      >
        {input.text !== '{}' && <LaidOut of={input} />}
      </Part>
    );
  if (isToolResult(block)) return <ToolResult block={block} />;
  if (type === 'image' && PICTURES.includes(mediaType))
    return <img src={`data:${mediaType};base64,${textIn(source, 'data')}`} alt="Attached to the message" />;
  const thinking = textIn(block, 'thinking');
  return (
    <details>
      <summary>{[label(type), textIn(block, 'title')].filter(Boolean).join(': ')}</summary>
      {thinking ? <LongText text={thinking} /> : <LaidOut of={block} />}
    </details>
  );
}
