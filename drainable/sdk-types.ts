/** What the public types need of the AWS SDK, spelt out so that an app type-checks without it. */

/** A client of the AWS SDK for JavaScript, version 3. */
export interface SdkClient {
  send(command: never): Promise<unknown>;
}

/** An SQS message, with the same fields as the SDK's `Message`. */
export interface Message {
  MessageId?: string | undefined;
  ReceiptHandle?: string | undefined;
  Body?: string | undefined;
  MD5OfBody?: string | undefined;
  Attributes?: Partial<Record<string, string>> | undefined;
  MessageAttributes?: Record<string, MessageAttribute> | undefined;
  MD5OfMessageAttributes?: string | undefined;
}

interface MessageAttribute {
  DataType: string | undefined;
  StringValue?: string | undefined;
  BinaryValue?: Uint8Array | undefined;
  StringListValues?: string[] | undefined;
  BinaryListValues?: Uint8Array[] | undefined;
}
