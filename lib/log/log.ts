// The debug log: off by default, and never a cause of failure.

import { join } from "node:path"
import { oneLine } from "../common/escape.ts"
import { appendLine, dailyFile, removeOldLogs } from "./files.ts"
import { removeSnapshots, saveSnapshot, trimSnapshots } from "./snapshots.ts"

export type Log = {
  /** Lets a caller skip building a costly message. */
  enabled: boolean
  info(component: string, message: string): void
  warn(component: string, message: string): void
  error(component: string, message: string): void
  /** Today's file, whether or not the log is on. */
  path(): string
  /** Keeps a copy of a request as it was sent. */
  snapshot(sessionID: string, request: unknown): void
  /** Removes a session's snapshots, even while the log is off: they may date from when it was on. */
  forget(sessionID: string): void
}

export type LogOptions = {
  enabled: boolean
  /** The folder that holds `daily/` and `context/`. */
  directory: string
  /** Milliseconds since the epoch. */
  now?: () => number
}

export const MAX_MESSAGE_CHARS = 4000
const MAX_COMPONENT_CHARS = 40

export function createLog({ enabled, directory, now = Date.now }: LogOptions): Log {
  const daily = join(directory, "daily")
  const context = join(directory, "context")
  let sweptFor: string | undefined

  function write(level: string, component: string, message: string): void {
    if (!enabled) return
    try {
      const time = now()
      const file = dailyFile(daily, time)
      const event = `${oneLine(component, MAX_COMPONENT_CHARS)}: ${oneLine(message, MAX_MESSAGE_CHARS)}`
      appendLine(file, `${new Date(time).toISOString()} ${level} ${event}`)
      if (sweptFor === file) return
      sweptFor = file
      removeOldLogs(daily, time)
      trimSnapshots(context, time)
    } catch {
      // There is nowhere left to report a log that cannot be written, and the turn must go on.
    }
  }

  function attempt(what: string, action: () => void): void {
    try {
      action()
    } catch (error) {
      write("WARN", "log", `could not ${what}: ${error}`)
    }
  }

  return {
    enabled,
    info: (component, message) => write("INFO", component, message),
    warn: (component, message) => write("WARN", component, message),
    error: (component, message) => write("ERROR", component, message),
    path: () => dailyFile(daily, now()),
    snapshot(sessionID, request) {
      if (enabled) attempt("keep a snapshot", () => saveSnapshot(context, sessionID, request, now()))
    },
    forget: (sessionID) => attempt("remove snapshots", () => removeSnapshots(context, sessionID)),
  }
}
