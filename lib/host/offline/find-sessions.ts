// Finds sessions in OpenCode's databases and in exported files. Each is read only when its turn comes.

import { readdirSync, readFileSync, statSync } from "node:fs"
import { join, resolve } from "node:path"
import { gunzipSync } from "node:zlib"
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js"
import { quoted } from "../../common/escape.ts"
import { dataDirectory, type Env, isPresent } from "../../config/files.ts"
import type { Message } from "../../transcript/message.ts"
import { readDatabase, untouched } from "../database.ts"
import type { HostVersion, StoredSession } from "./stored-session.ts"

type ReadSession = StoredSession & {
  version: HostVersion
  /** The repository that holds its directory, where that is known. */
  worktree?: string
}

/** `read` rejects with the cause where the session, or the whole file, cannot be read. */
export type FoundSession = { name: string; read(): Promise<ReadSession> }

const MOST_EXPORT_MB = 500
const MOST_EXPORT_BYTES = MOST_EXPORT_MB * 2 ** 20
const EXPORT_NAME = /\.(?:json|gz)$/i
const DATABASE_NAME = /^opencode(?:-.+)?\.db$/
const GZIP_MARK = 0x1f8b

const unreadable = (name: string, cause: string): FoundSession => ({
  name,
  read: () => Promise.reject(new Error(cause)),
})

/** Read as milliseconds, such times would lie in 1970, and no pause would be long enough for a cache to expire. */
const isTimedInSeconds = ({ time }: Message): boolean => time >= 1e9 && time < 1e10

function sessionIn(data: unknown, versions: readonly HostVersion[]): ReadSession {
  for (const version of versions) {
    const session = version.readExport(data)
    if (!session) continue
    if (!session.messages.every(({ usage }) => Object.values(usage ?? {}).every(Number.isFinite)))
      throw new Error("it has token counts that are not numbers")
    if (session.messages.some(isTimedInSeconds))
      throw new Error("its times are in seconds, where `opencode export` writes milliseconds")
    return { ...session, version }
  }
  throw new Error("it is not a session as `opencode export` writes one")
}

function parseExport(path: string): unknown {
  if (statSync(path).size > MOST_EXPORT_BYTES) throw new Error(`it is larger than the limit of ${MOST_EXPORT_MB} MB`)
  const bytes = readFileSync(path)
  try {
    const isGzipped = bytes.length > 2 && bytes.readUInt16BE() === GZIP_MARK
    const text = legacyHookDecode(isGzipped ? gunzipSync(bytes, { maxOutputLength: MOST_EXPORT_BYTES }) : bytes)
    // A shell can put OpenCode's "Exporting session" line, or its own prompt, into the same file.
    const start = text.search(/\{\s*"/)
    return start < 0 ? undefined : JSON.parse(text.slice(start, text.lastIndexOf("}") + 1))
  } catch (error) {
    throw new Error(`it is not a whole export (${(error as Error).message})`)
  }
}

type SessionRow = {
  id: string
  title: string | null
  directory: string
  worktree: string | null
  parentID: string | null
  revert: string | null
  created: number
  updated: number
}

const TABLES = "select name from sqlite_master where type = 'table'"

const sessionsOf = (table: string): string => `select s.id, title, directory, worktree, parent_id as parentID, revert,
  s.time_created as created, s.time_updated as updated from ${table} s left join project p on p.id = s.project_id`

/** The most recently used first, so that a session which OpenCode 2 has copied comes first in its newer form. */
async function inDatabase(path: string, versions: readonly HostVersion[]): Promise<FoundSession[]> {
  const listed = await readDatabase(untouched(path), (query) => {
    const tables = query<{ name: string }>(TABLES).map(({ name }) => name)
    const writers = versions.filter(({ sessionTable }) => tables.includes(sessionTable))
    if (writers.length === 0 && tables.length > 0) throw new Error("it has no table of sessions")
    return writers.flatMap((version) =>
      query<SessionRow>(sessionsOf(version.sessionTable)).map((row) => ({ row, version })),
    )
  })
  return listed
    .sort((a, b) => b.row.updated - a.row.updated)
    .map(({ row, version }) => ({
      name: `session ${quoted(row.title || row.id)} in ${path}`,
      async read() {
        const { directory, worktree, revert, created } = row
        const info = { ...row, location: { directory }, time: { created }, revert: revert && JSON.parse(revert) }
        const messages = await readDatabase(untouched(path), (query) => version.exportMessages(query, row.id))
        return { ...sessionIn({ info, messages }, [version]), worktree: worktree ?? undefined }
      },
    }))
}

async function atPath(path: string, versions: readonly HostVersion[]): Promise<FoundSession[]> {
  const inExport = (name: string): FoundSession => ({ name, read: async () => sessionIn(parseExport(name), versions) })
  if (!isPresent(path)) return [unreadable(path, "there is no such file or folder")]
  if (!statSync(path).isDirectory()) return path.endsWith(".db") ? inDatabase(path, versions) : [inExport(path)]
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => EXPORT_NAME.test(name))
  if (names.length === 0) return [unreadable(path, "the folder holds no .json or .gz file")]
  return names.sort().map((name) => inExport(join(path, name)))
}

/** The databases of every OpenCode that has run for this user. Builds other than releases each keep their own. */
export function databasesOf(env: Env): string[] {
  const folder = dataDirectory(env)
  const names = isPresent(folder) ? readdirSync(folder).filter((name) => DATABASE_NAME.test(name)) : []
  return (env.OPENCODE_DB ? [env.OPENCODE_DB] : names).map((name) => resolve(folder, name))
}

/** `paths` are databases, exports, or folders of exports. `versions` has the newest first. */
export async function findSessions(
  paths: readonly string[],
  versions: readonly HostVersion[],
): Promise<FoundSession[]> {
  const found = paths.map((path) => atPath(path, versions).catch((error: Error) => [unreadable(path, error.message)]))
  return (await Promise.all(found)).flat()
}
