// The debug log's files: one a day, readable by their owner alone, and bounded in size and age.

import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { dirname, join } from "node:path"

export const MB = 1024 * 1024

export const KEEP_DAYS = 7
export const MAX_LOG_MB = 10
export const SNAPSHOTS_PER_SESSION = 20
export const MAX_SNAPSHOTS = 200
export const MAX_SNAPSHOT_MB = 16
export const ALL_SNAPSHOTS_MB = 100

/** The UTC day of a time, as YYYY-MM-DD. */
function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10)
}

/** Whether a file whose name starts with its day is too old to keep. */
export function isExpired(name: string, now: number): boolean {
  return name < dayOf(now - KEEP_DAYS * 86_400_000)
}

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = constants

export function appendPrivately(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  // A link in the file's place is not followed, and a pipe cannot stall the turn.
  const handle = openSync(file, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK, 0o600)
  try {
    // DCP writes to the same file, and may have made it readable by all.
    fchmodSync(handle, 0o600)
    writeFileSync(handle, text)
  } finally {
    closeSync(handle)
  }
}

/** The names of a folder's regular files, or of its folders, that match. Links are neither. */
export function namesIn(folder: string, kind: "files" | "folders", pattern: RegExp): string[] {
  if (!existsSync(folder)) return []
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => (kind === "files" ? entry.isFile() : entry.isDirectory()) && pattern.test(entry.name))
    .map((entry) => entry.name)
}

const LOG_NAME = /^\d{4}-\d\d-\d\d\.log(\.1)?$/

export function dailyFile(folder: string, time: number): string {
  return join(folder, `${dayOf(time)}.log`)
}

/** A full file makes way for a new one, as the newest lines are the ones that someone is looking for. */
export function appendLine(file: string, line: string): void {
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0
  if (size + Buffer.byteLength(line) >= MAX_LOG_MB * MB) renameSync(file, `${file}.1`)
  appendPrivately(file, `${line}\n`)
}

export function removeOldLogs(folder: string, now: number): void {
  for (const name of namesIn(folder, "files", LOG_NAME)) {
    if (isExpired(name, now)) rmSync(join(folder, name), { force: true })
  }
}
