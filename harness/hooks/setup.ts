// Sessions on the in-memory host for a single test, and what they leave on disk.
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { onTestFinished } from "vitest"
import { shell } from "../core/builders.ts"
import { type MemoryHost, startHost } from "./host.ts"
import { type MemorySession, openSession, type Reply } from "./session.ts"
import type { V1Driver } from "./v1.ts"

/** The tag in markers comes from a message's time, and whether the cache is warm from the time since. */
export function stopClock(): void {
  const realNow = Date.now
  Date.now = () => Date.UTC(2027, 0, 1, 12)
  onTestFinished(() => {
    Date.now = realNow
  })
}

/** Cuts are made at once and the log is on, unless `options` say otherwise. */
export async function started(options: object = {}): Promise<{ host: MemoryHost<V1Driver>; session: MemorySession }> {
  stopClock()
  const host = await startHost({ schedule: "eager", debug: true, ...options })
  onTestFinished(host.close)
  const session = openSession(host, "ses_main")
  session.say("Please get on with it.")
  return { host, session }
}

/** Steps of one command each. All but the last six go stale. */
export const commands = (count: number, name = "job"): Reply["parts"][] =>
  Array.from({ length: count }, (_, at) => [shell(`make ${name}${at}`)])

export const filesIn = (folder: string): string[] =>
  existsSync(folder)
    ? readdirSync(folder, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name))
    : []

export const logOf = ({ home }: MemoryHost): string =>
  filesIn(join(home, ".config", "opencode", "logs", "dcp", "daily"))
    .map((file) => readFileSync(file, "utf8"))
    .join("")
