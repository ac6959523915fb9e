import type { MappingReport } from '@palimpsest/authoring';
import type { Contract, UnmatchedMapping } from '@palimpsest/checks';
import type { ContractVersionView, ContractView } from '@palimpsest/gate';
import { RawJson } from '@palimpsest/json';
import {
  Flag,
  Integer,
  list,
  Nested,
  nullable,
  OneOf,
  Opaque,
  optional,
  Prose,
  ReplyText,
  Seen,
  Text,
  Time,
} from '../http/fields.js';
import { ReasonDto, ReceiptDto, SigningDto } from '../http/replies.dto.js';
import { SignatureDto } from '../signatures/signatures.dto.js';

const DIGEST = 'What an approval of this version signs.';

export class ProposalDto extends ReasonDto {
  @Opaque(
    ['object', 'string'],
    'The contract, as contracts/contract.schema.json describes it: an object, or YAML text.',
  )
  contract!: RawJson;
  @Text('Needed only if your token holds in several scopes.', optional) scope?: string;
  @Text('The id that you expect it to have. A contract with another is refused.', optional) revises?: string;
  @Seen("The contract's `revision`") seen?: number;

  static expand(body: RawJson): RawJson {
    return body.get('id') && !body.get('contract') ? RawJson.of({ contract: body }) : body;
  }
}

export class ProposedDto extends ReceiptDto {
  @ReplyText("The contract's own id.") id!: string;
  @Integer('Its version, counted from 1.') version!: number;
  @ReplyText(DIGEST) digest!: string;
  @Flag('It equals the latest version, so nothing was recorded.') unchanged!: boolean;
}

export class ApprovalDto extends SigningDto {
  @Text("The latest version's `digest`, as you read it.") digest!: string;
  @Prose('Why, for the record.', optional) reason?: string;
  @Seen("The contract's `revision`") seen?: number;
}

class UnmatchedMappingDto implements UnmatchedMapping {
  @ReplyText("The tool's name.") tool!: string;
  @ReplyText('Its place under the tool, such as `facts.dose` or `subject`.') setting!: string;
  @ReplyText('The pointer that led nowhere.') pointer!: string;
  @Integer("The tool's successful calls that were read. With none, its name may be at fault.") calls!: number;
}

class MappingReportDto implements MappingReport {
  @Integer('How many of the latest conversations under the contract were read.') conversations!: number;
  @Integer('Their successful tool calls that were read.') calls!: number;
  @Nested(UnmatchedMappingDto, 'The mappings that matched none of them.', list)
  unmatched!: UnmatchedMappingDto[];
  @ReplyText('The tools that were called, and that the version does not name.', list) otherTools!: string[];
}

class VersionDto extends ReasonDto implements ContractVersionView {
  @Integer('Counted from 1.') version!: number;
  @Integer('The revision that proposed it.') revision!: number;
  @OneOf(['proposed', 'in-force', 'superseded'], 'Where it stands.') status!: ContractVersionView['status'];
  @ReplyText('The actor who proposed it.') author!: string;
  @Time('When.', optional) proposedAt?: string;
  @ReplyText(DIGEST) digest!: string;
  @Nested(SignatureDto, 'Its approval.', optional) approval?: SignatureDto;
  @Opaque(['object'], 'Its approvals that were withdrawn, each with its `withdrawal`.', list)
  withdrawn!: ContractVersionView['withdrawn'];
  @Opaque(['object'], 'The contract, with its defaults filled in.') contract!: Contract;
  @Nested(MappingReportDto, 'Given for the latest version and the one in force, and not in lists.', optional)
  mappings?: MappingReportDto;
}

export class ContractDto implements ContractView {
  @ReplyText("The contract's own id.") id!: string;
  @ReplyText('Its stream, which also addresses it.') stream!: string;
  @ReplyText('Its study or product.') scope!: string;
  @Integer('Its last revision.') revision!: number;
  @Integer('The version in force.', nullable) inForce!: number | null;
  @Nested(VersionDto, 'Oldest first.', list) versions!: VersionDto[];
}

export class ContractsDto {
  @Nested(ContractDto, 'Oldest first.', list) contracts!: ContractDto[];
}
