import type { Key } from "./convert";

/** A library that may have taken a key. A number alone never proves that it did. */
export interface Match {
  /** The name of the library's page in the reference. */
  page: string;
  text: string;
}

/** Tried beside the name that the reader gives. */
const commonDatabases = ["postgres", "lockstep", "app", "app_development", "app_test", "app_production"];

const activeRecordSalt = 2053462845n;
const golangMigrateSalt = 1486364155n;

/** Browsers have no SHA-224, so pg-boss's keys are listed: the key, its database and its task. */
export const pgBossKeys = [
  [-6933726825547352964n, "postgres", "making or migrating its schema"],
  [-4562718475563713975n, "postgres", "creating a queue"],
  [324853785571122914n, "lockstep", "making or migrating its schema"],
  [-2835192043076027080n, "lockstep", "creating a queue"],
] as const;

function crc32(text: string): bigint {
  let sum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return BigInt(~sum >>> 0);
}

const inDatabase = (name: string) => `in a database called “${name}”`;

function activeRecord(key: bigint, databases: string[]): string | undefined {
  const name = databases.find((name) => crc32(name) * activeRecordSalt === key);
  if (name) return `Active Record takes this key for migrations, ${inDatabase(name)}.`;
  if (key > 0n && key % activeRecordSalt === 0n && key / activeRecordSalt < 1n << 32n) {
    return `This key has the shape of Active Record's migration lock: ${activeRecordSalt} times a 32-bit number. It fits none of the database names that were tried.`;
  }
}

/** Any 32-bit number has the shape of this key, so only a name can tell. */
function golangMigrate(key: bigint, databases: string[]): string | undefined {
  const fits = (name: string) =>
    BigInt.asUintN(32, crc32(`public\0schema_migrations\0${name}`) * golangMigrateSalt) === key;
  // Given a URL, it takes the slash for part of the name.
  const name = databases.find((name) => fits(name) || fits(`/${name}`));
  return name && `golang-migrate takes this key for public.schema_migrations, ${inDatabase(name)}.`;
}

function pgBoss(key: bigint): string | undefined {
  const [, name, task] = pgBossKeys.find(([listed]) => listed === key) ?? [];
  return name && `pg-boss takes this key for ${task}, with the default schema ${inDatabase(name)}.`;
}

/** The libraries that take a key. All of them use one bigint, so a pair is never theirs. */
export function matchesOf([key, second]: Key, database: string): Match[] {
  if (key === undefined || second !== undefined) return [];
  const databases = database ? [database, ...commonDatabases] : commonDatabases;
  const texts = {
    "active-record": activeRecord(key, databases),
    "golang-migrate": golangMigrate(key, databases),
    goose: key === 4097083626n && "goose takes this key by default, if its session locker is on.",
    "node-pg-migrate": key === 7241865325823964n && "node-pg-migrate takes this key by default, for migrations.",
    "pg-boss": pgBoss(key),
  };
  return Object.entries(texts).flatMap(([page, text]) => (text ? [{ page, text }] : []));
}
