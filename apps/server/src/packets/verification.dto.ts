import type { StreamGap } from '@palimpsest/domain';
import type { IntegrityFinding, Notice } from '@palimpsest/ledger';
import type { CheckedSignature, PacketVerification, Witnessed } from '@palimpsest/packet';
import { Flag, Integer, list, Nested, optional, ReplyText, Text, Time } from '../http/fields.js';
import { SigningPasskeyDto } from '../signatures/signatures.dto.js';

export class VerificationQuery {
  @Text(
    'The verifier keys to trust, separated by commas. By default any that this ledger has had or, with `witnesses`, any of its first origin.',
    { ...optional, max: 1024 },
  )
  key?: string;
  @Text('The keys of the witnesses to trust, separated by commas. Without them no cosignature is checked.', {
    ...optional,
    max: 8192,
  })
  witnesses?: string;
  @Integer('How many of them must have cosigned the export. By default all must.', { ...optional, min: 1 })
  quorum?: number;
  @Text(
    "Signers' fingerprints, separated by commas. Every signature in a holder's name must be made with one of them.",
    { ...optional, max: 8192 },
  )
  passkeys?: string;
  @Flag('Every signature must be made with one of `passkeys`, whoever gave it.', optional)
  onlyPasskeys?: boolean;
}

class CheckedSignatureDto implements CheckedSignature {
  @Integer('The signed event.') position!: number;
  @ReplyText('Its stream.') stream!: string;
  @ReplyText('Its type.') type!: string;
  @ReplyText("The signer's account.") signer!: string;
  @ReplyText('Their name, unless it is withheld or erased.', optional) name?: string;
  @ReplyText('The role in which they signed.') role!: CheckedSignature['role'];
  @ReplyText('What the signature means.') meaning!: CheckedSignature['meaning'];
  @ReplyText('How they proved who they are.') method!: CheckedSignature['method'];
  @Nested(SigningPasskeyDto, "Without it, the signature is the ledger's word.", optional)
  passkey?: SigningPasskeyDto;
  @Flag('Whether it is made with one of the `passkeys` that you gave.') trusted!: boolean;
}

class WitnessedDto implements Witnessed {
  @ReplyText('Its name.') witness!: string;
  @Integer('How many events it cosigned.') size!: number;
  @Time('When, by its own clock.') time!: string;
}

class PacketFindingDto {
  @ReplyText('Stable, in kebab case.') code!: IntegrityFinding['code'];
  @ReplyText('What is wrong.') message!: string;
  @Integer('The event at fault.', optional) position?: number;
  @ReplyText('Its stream.', optional) stream?: string;
  @ReplyText('The file at fault.', optional) file?: string;
}

class NoticeDto implements Notice {
  @ReplyText('Stable, in kebab case.') code!: Notice['code'];
  @ReplyText('What happened.') message!: string;
  @Integer('The event that records it.') position!: number;
}

class StreamGapDto implements StreamGap {
  @ReplyText('Its conversation.') stream!: string;
  @Integer('The event that shows it.') revision!: number;
  @ReplyText('`unanswered`, `refused` or `damaged`.') kind!: StreamGap['kind'];
}

class EventCountsDto {
  @Integer('Events in the packet.') events!: number;
  @Integer('Those whose bodies are listed as left out.') withheld!: number;
  @Integer('Those whose bodies were erased.') erased!: number;
  @Integer('Those that lack a body for no stated reason.') missing!: number;
}

class StatedLedgerDto {
  @ReplyText('Its name.') origin!: string;
  @Integer('Its events at the export.') size!: number;
  @Flag('Whether it is for development.') development!: boolean;
  @Flag('Whether it holds sample data.') sample!: boolean;
}

class StatedPacketDto {
  @ReplyText("Its export's stream.") id!: string;
  @Time('When it was exported.') exportedAt!: string;
  @ReplyText('Its study or product.') scope!: string;
  @Flag('Whether content is withheld.') redacted!: boolean;
  @Integer('How many streams it holds.') streams!: number;
}

export class VerificationDto implements PacketVerification {
  @Flag('Nothing was found.') ok!: boolean;
  @Flag('Nothing was found, and `key` signed it.') trusted!: boolean;
  @ReplyText('The keys that it was checked against, one a line.') key!: string;
  @Nested(PacketFindingDto, 'What is wrong with it.', list) findings!: PacketFindingDto[];
  @Nested(EventCountsDto, 'What was checked.') counts!: EventCountsDto;
  @ReplyText('What this does not show, even if it is `ok`.', list) notEstablished!: string[];
  @Nested(StreamGapDto, 'What its conversations are known to lack.', { ...list, ...optional })
  gaps?: StreamGap[];
  @Nested(NoticeDto, "The ledger's changes of key and origin, and lost events.", { ...list, ...optional })
  notices?: Notice[];
  @Nested(CheckedSignatureDto, "People's signatures, if it is `ok`.", { ...list, ...optional })
  signatures?: CheckedSignature[];
  @Nested(WitnessedDto, 'Those of `witnesses` that cosigned the export, if it is `ok`.', {
    ...list,
    ...optional,
  })
  witnessed?: Witnessed[];
  @Nested(StatedLedgerDto, 'As the packet states it.', optional) ledger?: StatedLedgerDto;
  @Nested(StatedPacketDto, 'As it states itself.', optional) packet?: StatedPacketDto;
}
