// Reads OpenCode's SQLite database, read-only. It needs Bun, which OpenCode is built on.

import { existsSync } from "node:fs"
import { pathToFileURL } from "node:url"

export type RunSql = <Row>(sql: string, ...values: string[]) => Row[]

type Sqlite = {
  Database: new (
    uri: string,
    flags: number,
  ) => { query(sql: string): { all(...values: string[]): unknown[] }; close(): void }
}

const SQLITE = "bun:sqlite"
/** SQLite's own flags. */
const OPEN = { readOnly: 0x01, uri: 0x40 }
const BUSY_MS = 2000

/**
 * A URI for reading a database from outside OpenCode. A plain read-only connection would create the write-ahead log and
 * its index, and write to the index. With no log, no OpenCode has the database open, and the file is all there is.
 */
export const untouched = (path: string): string =>
  `${pathToFileURL(path)}?${existsSync(`${path}-wal`) ? "readonly_shm=1" : "immutable=1"}`

/** `read` sees the database as it was at one moment. Keep it short: a reader holds back OpenCode's checkpoints. */
export async function readDatabase<Result>(pathOrUri: string, read: (query: RunSql) => Result): Promise<Result> {
  const { Database } = (await import(SQLITE)) as Sqlite
  const database = new Database(pathOrUri, OPEN.readOnly | OPEN.uri)
  const query = ((sql, ...values) => database.query(sql).all(...values)) as RunSql
  try {
    query(`pragma busy_timeout = ${BUSY_MS}`)
    query("begin")
    return read(query)
  } finally {
    database.close()
  }
}
