import { describeError, isDenied } from '../../lambdas/aws/errors';

const BAD_CREDENTIALS =
  /^(ExpiredToken|InvalidClientTokenId|UnrecognizedClient|InvalidSignature|SignatureDoesNotMatch|AuthFailure)/;

function sentenceFor(error: Error & { operation?: string; code?: string }): string | undefined {
  const { name, message, operation, code = '' } = error;
  if (message === 'Region is missing') return 'No Region is set: pass --region, or set AWS_REGION.';
  if (/^(Credentials|Token)ProviderError$/.test(name)) {
    if (/sso/i.test(message)) return 'Your SSO session is missing or has expired: run `aws sso login`.';
    return 'No AWS credentials were found: pass a --profile that has some, or run `aws configure`.';
  }
  if (!operation) return undefined;
  if (BAD_CREDENTIALS.test(name)) return 'AWS refuses your credentials as expired or wrong: sign in again.';
  if (isDenied(error))
    return `Your credentials are not allowed to call ${operation}: allow it in IAM, or pass another --profile.`;
  if (name === 'TimeoutError' || /^E[A-Z_]+$/.test(code))
    return `AWS cannot be reached (${message || code}): check the network, the Region and AWS_ENDPOINT_URL.`;
  return describeError(error);
}

/** The SDK's errors as one sentence, with the remedy where it is known. Others stay as they are. */
export function plain(error: Error): Error {
  const sentence = sentenceFor(error);
  return sentence ? new Error(sentence, { cause: error }) : error;
}
