import type { SSMClient } from '@aws-sdk/client-ssm';
import { isThrottled } from './errors';

export type ClientConfig = Record<string, unknown> & {
  /** Hears of each throttled try, even one that the SDK's own retry then hides. */
  readonly onThrottle?: (operation: string) => void;
};

/** A call that hangs must fail in time for its step to record why. */
const DEFAULTS = {
  requestHandler: { connectionTimeout: 2_000, requestTimeout: 5_000, throwOnRequestTimeout: true },
  cacheMiddleware: true,
};

export function onFirstUse<Value>(build: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= build());
}

/** Builds a client on first use. Its errors carry `operation`, such as `ssm:SendCommand`. */
export function lazyClient<Client>(
  Class: new (config: ClientConfig) => Client,
  service: string,
  config: ClientConfig,
): () => Client {
  return onFirstUse(() => {
    const built = new Class({ ...DEFAULTS, ...config });
    const { middlewareStack } = built as SSMClient;
    const operationOf = (commandName = '') => `${service}:${commandName.replace(/Command$/, '')}`;
    middlewareStack.add(
      (next, { commandName }) =>
        (args) =>
          next(args).catch((error: Error) => {
            throw Object.assign(error, { operation: operationOf(commandName) });
          }),
      { step: 'initialize' },
    );
    middlewareStack.add(
      (next, { commandName }) =>
        (args) =>
          next(args).catch((error: Error) => {
            if (isThrottled(error)) config.onThrottle?.(operationOf(commandName));
            throw error;
          }),
      // Inside the retry loop.
      { step: 'finalizeRequest', priority: 'low' },
    );
    return built;
  });
}

/** Every item of every page. A page may be empty and still have a successor. */
export async function collect<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}

export const chunks = <Item>(items: readonly Item[], size: number): Item[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, index) => items.slice(index * size, (index + 1) * size));

export const tagsOf = (tags: { Key?: string; Value?: string }[] = []) =>
  new Map(tags.map(({ Key = '', Value = '' }) => [Key, Value]));
