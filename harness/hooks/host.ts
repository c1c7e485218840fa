// The real plugin, started on an OpenCode that lives in memory and a home that is thrown away.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { DIRECTORY } from "../core/builders.ts"
import type { Driver, HostState } from "./driver.ts"
import { driveV1, type V1Driver } from "./v1.ts"

type FileKind = "state" | "meter"

export type MemoryHost<Own extends Driver = Driver> = HostState &
  Own & {
    home: string
    store: string
    fileOf(kind: FileKind, id: string): string
    /** The parsed content of one of the plugin's files, if it exists. */
    stored(kind: FileKind, id: string): unknown
    /** `meanwhile` runs while no process is up. */
    restart(meanwhile?: () => void): Promise<void>
    close(): Promise<void>
  }

export async function startHostWith<Own extends Driver>(
  drive: (state: HostState) => Own,
  options: object,
): Promise<MemoryHost<Own>> {
  const home = mkdtempSync(join(tmpdir(), "secateur-"))
  const store = join(home, ".local", "share", "opencode", "secateur")
  const state: HostState = { directory: DIRECTORY, sessions: new Map(), answers: new Map(), outage: () => undefined }
  const driver = drive(state)
  const fileOf = (kind: FileKind, id: string): string => join(store, kind, `${id}.json`)

  function load(): Promise<void> {
    const outside = process.env
    process.env = { HOME: home, USERPROFILE: home }
    return driver.load(options).finally(() => {
      process.env = outside
    })
  }

  await load()
  // The driver holds `state`, so it sees what a test assigns to the host.
  return Object.assign(state, driver, {
    home,
    store,
    fileOf,
    stored: (kind: FileKind, id: string): unknown =>
      existsSync(fileOf(kind, id)) ? JSON.parse(readFileSync(fileOf(kind, id), "utf8")) : undefined,
    async restart(meanwhile?: () => void) {
      await driver.flush()
      meanwhile?.()
      await load()
    },
    async close() {
      await driver.flush()
      rmSync(home, { recursive: true, force: true })
    },
  })
}

/** Starts OpenCode 1, which tests use unless they are about both versions. */
export const startHost = (options: object = {}): Promise<MemoryHost<V1Driver>> => startHostWith(driveV1, options)
