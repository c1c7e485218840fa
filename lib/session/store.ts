// Keeps the records of each session and model in small JSON files. They hold numbers and references, never conversation content.

import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs"
import { basename, join } from "node:path"
import { unescape as unescapeName } from "node:querystring"
import { z } from "zod"
import { billingSchema } from "../billing/billing.ts"
import { addTotals, NO_TOTALS, type Totals, totalsSchema, withScaledCuts } from "../billing/ledger.ts"
import { parseJson } from "../common/json.ts"
import type { Log } from "../log/log.ts"
import { lessonsSchema } from "../providers/model.ts"
import { pruningStateSchema } from "../pruning/state.ts"
import { FORMAT_VERSION, migrate } from "./migrations.ts"

const SCHEMAS = {
  /** Written when the cuts change, before the request that shows them is sent. */
  state: pruningStateSchema.extend({ keys: z.array(z.number()) }),
  /** Written after requests. It is a file of its own, so that totals are quick to add up. */
  billing: billingSchema,
  /** What has been learnt of a model. Its `provider/model` stands in the place of a session's id. */
  model: lessonsSchema,
}

const FOLDERS = { state: "state", billing: "meter", model: "models" }

export type RecordKind = keyof typeof SCHEMAS
export type StoredRecord<Name extends RecordKind> = z.output<(typeof SCHEMAS)[Name]>

export type Store = {
  /** Undefined where there is none, or none that this version can use. */
  read<Name extends RecordKind>(kind: Name, sessionID: string): StoredRecord<Name> | undefined
  /** False where the disk failed, so that it is worth trying again. */
  write<Name extends RecordKind>(kind: Name, sessionID: string, record: StoredRecord<Name>): boolean
  pathOf(kind: RecordKind, sessionID: string): string
  /** Changes whenever any process writes the record. */
  stamp(kind: RecordKind, sessionID: string): string
  /** Removes a session's records. Its totals go on counting, without its name. */
  remove(sessionID: string): void
  /** The sessions that have made a request, in any project. */
  sessionIDs(): string[]
  /** Over every session but one, deleted ones included. Tokens cut are calibrated. */
  totalsBesides(sessionID: string): Totals & { sessions: number }
  /** What last kept a session's records from being read or written, if anything still does. */
  trouble(sessionID: string): string | undefined
}

const versioned = z.object({ version: z.number() })
const countedSchema = z.object({
  version: z.number().max(FORMAT_VERSION),
  ledger: totalsSchema,
  scale: billingSchema.shape.scale,
})
const withCutList = (_: string, value: unknown): unknown => (value instanceof Map ? [...value.values()] : value)
const isMissing = (error: unknown): boolean =>
  ["ENOENT", "ENOTDIR"].includes(`${(error as NodeJS.ErrnoException).code}`)

type Counted = z.infer<typeof countedSchema>

export function createStore(directory: string, log: Log): Store {
  const deleted = join(directory, "deleted.jsonl")
  const nameOf = (sessionID: string): string => `${encodeURIComponent(sessionID)}.json`
  const pathOf = (kind: RecordKind, sessionID: string): string => join(directory, FOLDERS[kind], nameOf(sessionID))
  /** Files that may hold something of value that we could not read. */
  const untouchable = new Map<string, string>()
  const unwritten = new Map<string, string>()

  /** A disk that fails must not end a turn: the session goes on from memory. */
  function attempt<Result>(what: string, run: () => Result, failed?: (message: string) => void): Result | undefined {
    try {
      return run()
    } catch (error) {
      if (failed === undefined && isMissing(error)) return undefined
      const message = `could not ${what}: ${error}`
      log.error("store", message)
      failed?.(message)
      return undefined
    }
  }

  const textOf = (path: string): string | undefined => attempt(`read ${path}`, () => readFileSync(path, "utf8"))

  function isNewer(path: string, json: unknown): boolean {
    const version = versioned.safeParse(json).data?.version ?? 0
    if (version <= FORMAT_VERSION) return false
    untouchable.set(path, `${path} is from a newer version (format ${version}), and is left as it is`)
    log.warn("store", `${untouchable.get(path)}`)
    return true
  }

  function read<Name extends RecordKind>(kind: Name, sessionID: string): StoredRecord<Name> | undefined {
    const path = pathOf(kind, sessionID)
    untouchable.delete(path)
    if (stamp(kind, sessionID) === "") return undefined
    const leave = (message: string): void => void untouchable.set(path, message)
    const text = attempt(`read ${path}`, () => readFileSync(path, "utf8"), leave)
    if (text === undefined) return undefined
    const json = parseJson(text)
    if (isNewer(path, json)) return undefined
    const record = SCHEMAS[kind].safeParse(migrate(kind, json)).data
    if (record) return record as StoredRecord<Name>
    log.warn("store", `${path} is damaged; it is set aside as .damaged and the session starts afresh`)
    attempt(`set ${path} aside`, () => renameSync(path, `${path}.damaged`), leave)
    return undefined
  }

  function write<Name extends RecordKind>(kind: Name, sessionID: string, record: StoredRecord<Name>): boolean {
    const path = pathOf(kind, sessionID)
    // Another process may have written it since it was read.
    if (untouchable.has(path) || isNewer(path, parseJson(textOf(path) ?? ""))) return true
    const draft = `${path}.${process.pid}.tmp`
    const save = (): void => {
      mkdirSync(join(directory, FOLDERS[kind]), { recursive: true, mode: 0o700 })
      writeFileSync(draft, JSON.stringify({ version: FORMAT_VERSION, ...record }, withCutList), { mode: 0o600 })
      renameSync(draft, path)
      unwritten.delete(path)
    }
    attempt(`write ${path}`, save, (message) => {
      unwritten.set(path, message)
      attempt(`remove ${draft}`, () => rmSync(draft))
    })
    return !unwritten.has(path)
  }

  function stamp(kind: RecordKind, sessionID: string): string {
    const path = pathOf(kind, sessionID)
    const stats = attempt(`inspect ${path}`, () => statSync(path, { throwIfNoEntry: false }))
    return stats ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : ""
  }

  const countedIn = (text: string | undefined): Counted[] => {
    const counted = countedSchema.safeParse(migrate("billing", parseJson(text ?? ""))).data
    return counted && counted.ledger.sums.requests > 0 ? [counted] : []
  }

  function remove(sessionID: string): void {
    const billing = pathOf("billing", sessionID)
    // Only one process can win the rename, so the totals are carried over once.
    const claimed = `${billing}.${process.pid}.tmp`
    attempt(`retire ${billing}`, () => {
      renameSync(billing, claimed)
      for (const counted of countedIn(textOf(claimed))) {
        appendFileSync(deleted, `\n${JSON.stringify({ ...counted, version: FORMAT_VERSION })}`, { mode: 0o600 })
      }
    })
    const state = pathOf("state", sessionID)
    for (const path of [claimed, state, `${state}.damaged`, `${billing}.damaged`]) {
      attempt(`remove ${path}`, () => rmSync(path))
    }
    for (const troubles of [untouchable, unwritten]) for (const path of [state, billing]) troubles.delete(path)
  }

  function sessionIDs(): string[] {
    const folder = join(directory, FOLDERS.billing)
    const names = attempt(`list ${folder}`, () => readdirSync(folder)) ?? []
    return names.filter((name) => name.endsWith(".json")).map((name) => unescapeName(basename(name, ".json")))
  }

  function totalsBesides(sessionID: string): Totals & { sessions: number } {
    const others = sessionIDs().filter((id) => id !== sessionID)
    const texts = [...others.map((id) => textOf(pathOf("billing", id))), ...(textOf(deleted) ?? "").split("\n")]
    const all = texts.flatMap(countedIn).map(({ ledger, scale }) => withScaledCuts(ledger, scale))
    return { ...all.reduce(addTotals, NO_TOTALS), sessions: all.length }
  }

  const trouble = (sessionID: string): string | undefined =>
    untouchable.get(pathOf("state", sessionID)) ?? unwritten.get(pathOf("state", sessionID))

  return { read, write, pathOf, stamp, remove, sessionIDs, totalsBesides, trouble }
}
