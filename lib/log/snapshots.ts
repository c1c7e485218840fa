// Snapshots of pruned requests: a folder for each session, bounded in number, size and age.

import { createHash } from "node:crypto"
import { existsSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs"
import { join } from "node:path"
import { oneLine } from "../common/escape.ts"
import {
  ALL_SNAPSHOTS_MB,
  appendPrivately,
  isExpired,
  MAX_SNAPSHOT_MB,
  MAX_SNAPSHOTS,
  MB,
  namesIn,
  SNAPSHOTS_PER_SESSION,
} from "./files.ts"

const SESSION_NAME = /^[\w-]{1,100}$/
const SNAPSHOT_NAME = /^\d{4}-\d\d-\d\dT[\d-]+Z-\d+-\d+\.request\.json$/

// Keeps the names of one millisecond apart, and in order.
let sequence = 0

/** An id that is not a plain name never becomes part of a path. */
function sessionFolder(root: string, sessionID: string): string {
  return join(root, SESSION_NAME.test(sessionID) ? sessionID : createHash("sha256").update(sessionID).digest("hex"))
}

function remove(folder: string, names: readonly string[]): void {
  for (const name of names) rmSync(join(folder, name), { force: true })
  if (names.length > 0 && existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder)
}

export function saveSnapshot(root: string, sessionID: string, request: unknown, now: number): void {
  const json = JSON.stringify(request, null, 1)
  if (Buffer.byteLength(json) > MAX_SNAPSHOT_MB * MB) throw new Error(`the request is over ${MAX_SNAPSHOT_MB} MB`)
  // JSON leaves some terminal controls raw. Spelling them out changes no value.
  const text = json.replace(/[^\n]+/g, (line) => oneLine(line))
  const time = new Date(now).toISOString().replace(/[:.]/g, "-")
  const name = `${time}-${process.pid}-${String(sequence++).padStart(6, "0")}.request.json`
  appendPrivately(join(sessionFolder(root, sessionID), name), `${text}\n`)
  trimSnapshots(root, now)
}

/** Removes the oldest snapshots until every bound holds. */
export function trimSnapshots(root: string, now: number): void {
  const newestFirst = namesIn(root, "folders", SESSION_NAME)
    .flatMap((session) => {
      const folder = join(root, session)
      const names = namesIn(folder, "files", SNAPSHOT_NAME).sort().reverse()
      return names.map((name, rank) => ({ folder, name, rank }))
    })
    .sort((a, b) => (a.name < b.name ? 1 : -1))
  let count = 0
  let bytes = 0
  for (const { folder, name, rank } of newestFirst) {
    if (rank < SNAPSHOTS_PER_SESSION && !isExpired(name, now)) {
      bytes += statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0
      if (++count <= MAX_SNAPSHOTS && bytes <= ALL_SNAPSHOTS_MB * MB) continue
    }
    remove(folder, [name])
  }
}

export function removeSnapshots(root: string, sessionID: string): void {
  const folder = sessionFolder(root, sessionID)
  remove(folder, namesIn(folder, "files", SNAPSHOT_NAME))
}
