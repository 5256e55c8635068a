const REASONS = {
  400: 'BadRequest',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  409: 'Conflict',
  410: 'Expired',
  415: 'UnsupportedMediaType',
  429: 'TooManyRequests',
  500: 'InternalError',
};

/** A refusal, which the API server sends as a `Status`. */
export class StatusError extends Error {
  constructor(
    readonly code: keyof typeof REASONS,
    message: string,
    private readonly details?: object,
  ) {
    super(message);
    this.name = REASONS[code];
  }

  toJSON() {
    const { code, message, details, name: reason } = this;
    return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }
}

export function fail(...status: ConstructorParameters<typeof StatusError>): never {
  throw new StatusError(...status);
}

export const notFound = (kind: string, name = '') => fail(404, `${kind} "${name}" not found`, { name, kind });
