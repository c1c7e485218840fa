// The sessions in memory: who is a sub-agent, and each one's records, kept in step with the store.

import { type BillingState, NO_BILLING } from "../billing/billing.ts"
import { EMPTY_LEDGER } from "../billing/ledger.ts"
import { patiently } from "../common/async.ts"
import { setNewest } from "../common/recent.ts"
import type { Log } from "../log/log.ts"
import type { MediaAmount } from "../providers/media.ts"
import type { InheritedCuts } from "../pruning/input.ts"
import { type PruningState, UNPRUNED } from "../pruning/state.ts"
import { createNumbering, type Numbering } from "../transcript/numbering.ts"
import type { Host } from "./host.ts"
import { logChanges } from "./journal.ts"
import { rememberUsage } from "./lessons.ts"
import type { RecordKind, Store, StoredRecord } from "./store.ts"

export type Session = {
  readonly id: string
  /** Undefined until a lookup has succeeded. */
  isSubAgent: boolean | undefined
  numbering: Numbering
  state: PruningState
  billing: BillingState
  inherited?: InheritedCuts
  /** Whether a state has been stored or inherited, which a sub-agent has only once it is pruned. */
  known: boolean
  /** Whether the disk failed to take the state, which is then only in memory. */
  unstored?: boolean
  /** How many of the numbering's keys the stored state holds. Requests add keys without storing them. */
  storedKeys: number
  /** Set while the last request that was sent is a step, so that a refusal can be put down to it. */
  lastStep?: { media: MediaAmount }
  /** The lookups that have missed their deadline, for which later requests wait only briefly. */
  readonly stalled: Set<string>
}

/** Whether a session is a sub-agent that gets nothing of ours: no cuts, note, tools or records. */
export const isLeftAlone = ({ isSubAgent, known }: Session): boolean => isSubAgent === true && !known

/** Whether a session is known not to be left alone. Until its lookup succeeds, it may be a sub-agent that is. */
export const isKnownToBePruned = ({ isSubAgent, known }: Session): boolean => isSubAgent === false || known

export type Sessions = {
  /** Never rejects: a failed lookup leaves `isSubAgent` undefined, and is tried again next time. */
  open(sessionID: string): Promise<Session>
  /** Stores the state at once. */
  saveState(session: Session, state: PruningState): void
  /** Stores the billing state soon. */
  saveBilling(session: Session, billing: BillingState): void
  /** Stores whatever is still only in memory. */
  flush(): void
  remove(sessionID: string): void
}

/** More sessions than a process works on at once. Older ones are read from the store again when they return. */
const SESSIONS_IN_MEMORY = 64
const BILLING_DELAY_MS = 250

type SessionRecord = Exclude<RecordKind, "model">

type CachedSession = { session: Session; stamps: Record<SessionRecord, string>; lookup?: Promise<void> }

export function createSessions(host: Host, store: Store, log: Log): Sessions {
  const inMemory = new Map<string, CachedSession>()
  const unsaved = new Set<Session>()
  const removed = new WeakSet<Session>()
  const marked = new WeakSet<Session>()
  let timer: NodeJS.Timeout | undefined

  function stamped(kind: SessionRecord, session: Session): void {
    const cached = inMemory.get(session.id)
    // A session that was let go while at work may be in memory again, and has yet to read what was just written.
    if (cached?.session === session) cached.stamps[kind] = store.stamp(kind, session.id)
  }

  const recordOf = ({ state, numbering }: Session): StoredRecord<"state"> => ({ ...state, keys: [...numbering.keys] })

  function loadState(session: Session, stored: StoredRecord<"state"> | undefined): boolean {
    if (!stored) return false
    const { keys, ...state } = stored
    Object.assign(session, {
      state,
      known: true,
      storedKeys: keys.length,
      numbering: createNumbering(keys, host.describe),
    })
    return true
  }

  /** Another process may have carried the session on since we last did. */
  function refresh({ session, stamps }: CachedSession): void {
    if (store.stamp("state", session.id) !== stamps.state) {
      loadState(session, store.read("state", session.id))
      stamped("state", session)
    }
    if (store.stamp("billing", session.id) !== stamps.billing) {
      session.billing = store.read("billing", session.id) ?? session.billing
      stamped("billing", session)
    }
  }

  function saveState(session: Session, state: PruningState): void {
    if (log.enabled) logChanges(log, session.id, session.state, state)
    Object.assign(session, { state, known: true, storedKeys: session.numbering.keys.length })
    if (removed.has(session)) return
    session.unstored = !store.write("state", session.id, recordOf(session))
    stamped("state", session)
    if (marked.has(session)) return
    marked.add(session)
    host.markForForks(session.id).catch((error: unknown) => {
      marked.delete(session)
      log.warn("state", `could not mark session ${session.id} for its forks: ${error}`)
    })
  }

  function flush(): void {
    clearTimeout(timer)
    timer = undefined
    for (const session of unsaved) {
      if (!removed.has(session)) store.write("billing", session.id, session.billing)
      stamped("billing", session)
    }
    unsaved.clear()
  }

  function saveBilling(session: Session, billing: BillingState): void {
    rememberUsage(store, session.billing, billing)
    session.billing = billing
    unsaved.add(session)
    timer ??= setTimeout(flush, BILLING_DELAY_MS).unref()
  }

  /** A fork starts with its parent's cuts and what was learnt of the model, but with no savings of its own. */
  function inherit(session: Session, parentID: string): void {
    flush()
    const parent = inMemory.get(parentID)?.session
    if (!loadState(session, parent?.unstored ? recordOf(parent) : store.read("state", parentID))) return
    saveState(session, session.state)
    const billing = store.read("billing", parentID)
    if (billing)
      saveBilling(session, { ...billing, pending: undefined, billed: undefined, balance: 0, ledger: EMPTY_LEDGER })
    log.info("state", `forked from ${parentID} with ${session.state.cuts.size} cuts`)
  }

  /** An answer that comes after the deadline still counts, for the requests that follow. */
  async function learn(session: Session): Promise<void> {
    const { parentID, forkedFrom, inherited } = await host.session(session.id)
    if (session.isSubAgent !== undefined) return
    session.isSubAgent = Boolean(parentID)
    session.inherited = inherited
    log.info("state", `session ID = ${session.id}`)
    log.info("state", `isSubAgent = ${session.isSubAgent}`)
    if (forkedFrom && !session.known && !session.isSubAgent) inherit(session, forkedFrom)
  }

  async function lookUp(session: Session): Promise<void> {
    try {
      await patiently(session.stalled, "the lookup", learn(session))
    } catch (error) {
      log.warn("state", `could not look up session ${session.id}, so nothing new is cut: ${error}`)
    }
  }

  function cachedSession(id: string): CachedSession {
    const cached = inMemory.get(id) ?? {
      session: {
        id,
        isSubAgent: undefined,
        numbering: createNumbering([], host.describe),
        state: UNPRUNED,
        billing: NO_BILLING,
        known: false,
        storedKeys: 0,
        stalled: new Set(),
      },
      stamps: { state: "", billing: "" },
    }
    // The session that is dropped for this one may have billing figures that are still only in memory.
    if (!inMemory.has(id) && inMemory.size >= SESSIONS_IN_MEMORY) flush()
    setNewest(inMemory, id, cached, SESSIONS_IN_MEMORY)
    return cached
  }

  async function open(sessionID: string): Promise<Session> {
    const cached = cachedSession(sessionID)
    refresh(cached)
    if (cached.session.isSubAgent === undefined) {
      cached.lookup ??= lookUp(cached.session).finally(() => {
        cached.lookup = undefined
      })
      await cached.lookup
    }
    return cached.session
  }

  function remove(sessionID: string): void {
    flush()
    const cached = inMemory.get(sessionID)
    if (cached) removed.add(cached.session)
    inMemory.delete(sessionID)
    store.remove(sessionID)
    log.forget(sessionID)
  }

  return { open, saveState, saveBilling, flush, remove }
}
