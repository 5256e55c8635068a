// What all workers know about a job, by its idempotency key. A shared folder stands in for a database, where
// `commit` would be one transaction that writes the key, under a unique constraint, together with the job's effect.
const { createHash, randomUUID } = require('node:crypto');
const { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

class JobRecord {
  constructor(store, key) {
    this.folder = join(store, createHash('sha256').update(key).digest('hex'));
    mkdirSync(this.folder, { recursive: true });
  }

  get isDone() {
    return existsSync(this.#path('result'));
  }

  /** Tells whether this is the first attempt, or the first since a checkpoint. */
  begin() {
    return this.#createOnce('attempt', {});
  }

  get progress() {
    return existsSync(this.#path('progress')) ? JSON.parse(readFileSync(this.#path('progress'), 'utf8')) : undefined;
  }

  checkpoint(progress) {
    renameSync(this.#draft(progress), this.#path('progress'));
    rmSync(this.#path('attempt'), { force: true });
  }

  /** Tells whether this attempt is the one that took effect. */
  commit(result) {
    return this.#createOnce('result', result);
  }

  #path(name) {
    return join(this.folder, name);
  }

  #draft(value) {
    const path = this.#path(randomUUID());
    writeFileSync(path, JSON.stringify(value), { flush: true });
    return path;
  }

  // A link appears whole or not at all, and only for the first who makes it.
  #createOnce(name, value) {
    const draft = this.#draft(value);
    try {
      linkSync(draft, this.#path(name));
      return true;
    } catch (error) {
      if (error.code !== 'EEXIST') throw error;
      return false;
    } finally {
      rmSync(draft);
    }
  }
}

module.exports = { JobRecord };
