/** The account's documents, and their versions. */
import type * as Api from '@aws-sdk/client-ssm';
import { arn, notModelled, page, refuse, tagMap, type View } from '../service';
import { checkSize, type Document, type DocumentContent } from './document';

const MOST_DOCUMENTS = 500;
const MOST_VERSIONS = 1000;

export const documentArn = (name: string) => arn('ssm', `document/${name}`);
export const nameIn = (nameOrArn = '') => nameOrArn.replace(documentArn(''), '');
export const isDocumentName = (name: string) => /^(?!aws|amazon|amzn)[\w.-]{3,128}$/i.test(name);

const settable = (tags?: Api.Tag[]) =>
  tags?.some(({ Key }) => Key?.startsWith('aws:'))
    ? refuse('ValidationException', 'A key that starts with aws: is reserved.')
    : tagMap(tags);

interface Version {
  readonly document: Document;
  readonly versionName?: string;
  readonly activeAt: number;
}

/** As a map, it holds each document's default version. One that is simply set has only the version 1. */
export class Documents extends Map<string, Document> {
  private readonly histories = new WeakMap<Document, Version[]>();

  constructor(private readonly activationMs: () => number) {
    super();
  }

  /** The version that a command runs. */
  toSend(name?: string, number?: string): Document {
    const { document, activeAt } = this.version(name, { DocumentVersion: number });
    return Date.now() < activeAt ? refuse('InvalidDocument', `The document ${name} is not active.`) : document;
  }

  readonly operations = {
    CreateDocument: ({ Name: name = '', Tags, DocumentType, ...input }: Api.CreateDocumentRequest) => {
      if (DocumentType !== 'Command') notModelled(`a document of the type ${DocumentType}`);
      if (!isDocumentName(name)) refuse('ValidationException', `${name} is not a valid document name.`);
      if (this.has(name)) refuse('DocumentAlreadyExists', `Document with same name ${name} already exists`);
      if (this.size >= MOST_DOCUMENTS) refuse('DocumentLimitExceeded', 'You can have at most 500 active documents.');
      const version = this.add([], { name, arn: documentArn(name), tags: settable(Tags) }, input);
      this.set(name, version.document);
      return { DocumentDescription: this.describe(version) };
    },

    UpdateDocument: ({ Name, DocumentVersion, ...input }: Api.UpdateDocumentRequest) => {
      const history = this.historyOf(Name);
      const { document: latest } = history.at(-1)!;
      if (DocumentVersion !== '$LATEST' && DocumentVersion !== numberOf(latest))
        refuse('InvalidDocumentVersion', 'Only the latest version of a document can be updated.');
      if (history.length >= MOST_VERSIONS)
        refuse('DocumentVersionLimitExceeded', 'The document has too many versions.');
      if (input.VersionName && history.some(({ versionName }) => versionName === input.VersionName))
        refuse('DuplicateDocumentVersionName', 'The version name has already been used in this document.');
      if (JSON.stringify(latest.content) === JSON.stringify(JSON.parse(input.Content ?? '')))
        refuse('DuplicateDocumentContent', 'The content matches that of the latest version.');
      return { DocumentDescription: this.describe(this.add(history, latest, input)) };
    },

    UpdateDocumentDefaultVersion: (input: Api.UpdateDocumentDefaultVersionRequest) => {
      const { document } = this.version(input.Name, input);
      this.set(document.name, document);
      return { Description: { Name: document.name, DefaultVersion: numberOf(document) } };
    },

    DescribeDocument: (input: Api.DescribeDocumentRequest) => ({
      Document: this.describe(this.version(input.Name, input)),
    }),

    ListDocumentVersions: ({ Name, NextToken }: Api.ListDocumentVersionsRequest, view: View) => {
      const keyOf = ({ document }: Version) => numberOf(document).padStart(4, '0');
      const { items, next } = page(this.historyOf(Name), keyOf, NextToken, 50, view);
      return { DocumentVersions: items.map((version) => this.describe(version)), NextToken: next };
    },

    AddTagsToResource: (input: Api.AddTagsToResourceRequest) =>
      void Object.assign(this.tagsOf(input), settable(input.Tags)),

    RemoveTagsFromResource: (input: Api.RemoveTagsFromResourceRequest) => {
      const tags = this.tagsOf(input);
      for (const key of input.TagKeys ?? []) delete tags[key];
    },

    DeleteDocument: (input: Api.DeleteDocumentRequest) => {
      const version = this.version(input.Name, input);
      const { name } = version.document;
      if (!input.DocumentVersion && !input.VersionName) return void this.delete(name);
      if (this.get(name) === version.document)
        refuse('InvalidDocumentOperation', 'The default version of a document cannot be deleted.');
      const history = this.historyOf(name);
      history.splice(history.indexOf(version), 1);
    },
  };

  /** All versions of a document share them. */
  private tagsOf({ ResourceType, ResourceId = '' }: { ResourceType?: string; ResourceId?: string }) {
    if (ResourceType !== 'Document') notModelled(`tags on a ${ResourceType}`);
    return (this.get(ResourceId) ?? refuse('InvalidResourceId', "The resource ID isn't valid.")).tags;
  }

  private add(history: Version[], base: Omit<Document, 'content'>, input: { Content?: string; VersionName?: string }) {
    const content = JSON.parse(input.Content ?? '') as DocumentContent;
    checkSize(content);
    const document = { ...base, content, version: String(Number(base.version ?? history.length) + 1) };
    const activeAt = Date.now() + this.activationMs();
    history.push({ document, versionName: input.VersionName, activeAt });
    this.histories.set(document, history);
    return history.at(-1)!;
  }

  private historyOf(name?: string): Version[] {
    const document = this.get(nameIn(name)) ?? refuse('InvalidDocument', `Document with name ${name} does not exist.`);
    if (!this.histories.has(document)) this.histories.set(document, [{ document, activeAt: 0 }]);
    return this.histories.get(document)!;
  }

  private version(name: string | undefined, wanted: { DocumentVersion?: string; VersionName?: string }): Version {
    const history = this.historyOf(name);
    const { DocumentVersion: number = '$DEFAULT', VersionName } = wanted;
    const matches = ({ document, versionName }: Version) => {
      if (VersionName) return versionName === VersionName;
      if (number === '$DEFAULT') return document === this.get(document.name);
      return number === '$LATEST' || number === numberOf(document);
    };
    return history.findLast(matches) ?? refuse('InvalidDocumentVersion', "The document version doesn't exist.");
  }

  private describe({ document, versionName, activeAt }: Version) {
    const pending = numberOf(document) === '1' ? 'Creating' : 'Updating';
    return {
      Name: document.name,
      VersionName: versionName,
      DocumentVersion: numberOf(document),
      DefaultVersion: numberOf(this.get(document.name)!),
      Status: Date.now() < activeAt ? pending : 'Active',
    };
  }
}

const numberOf = ({ version = '1' }: Document) => version;
