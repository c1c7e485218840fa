// A session's children: what tools, commands and the sidebar work through.

import { whenAborted } from "../common/async.ts"
import { Refusal } from "../common/errors.ts"
import type { Settings } from "../config/schema.ts"
import type { Log } from "../log/log.ts"
import type { OtherTools } from "../transcript/tool-names.ts"
import { type Caller, createApprovals } from "./approval.ts"
import { assistantText, type ChildReport, childReport, nameOf, pendingReport, reportOf } from "./child-report.ts"
import { findRunning } from "./choose.ts"
import { planChild, type SpawnRequest } from "./plan-child.ts"
import type { ChildSession, DelegationHost } from "./port.ts"
import { createSlots, type Slot, type Slots } from "./slots.ts"
import { cancel, supervise } from "./supervise.ts"

export type Spawned = {
  child: ChildReport
  /** Its closing answer or, where it did not complete, all that it had said. */
  text: string
  /** Tools and servers that were asked for and that it was not given. */
  withheld: readonly string[]
}

export type Delegation = {
  /** Children of `task` and of `spawn_agent` alike, oldest first. Rejects where the host fails. */
  children(sessionID: string): Promise<ChildReport[]>
  /** The children that are running or pending. It reads no history, so the sidebar may ask often. */
  underWay(sessionID: string): Promise<Pick<ChildReport, "name" | "status">[]>
  /** A session's children, and theirs in turn. It reads no history either. */
  descendants(sessionID: string): Promise<ChildSession[]>
  /** Stops a running or pending child and gives its report. Rejects with a `DelegationRefusal` for any other. */
  stop(sessionID: string, idOrName: string): Promise<ChildReport>
  /** Resolves when the child has ended, in whatever way. Rejects where none was started. */
  spawn(request: SpawnRequest, caller: Caller): Promise<Spawned>
}

export type DelegationOptions = {
  host: DelegationHost
  settings: Settings["subagents"]
  log: Log
  otherTools?: OtherTools
}

const STOPPED = "it was told to stop"

export function createDelegation({ host, settings, log, otherTools }: DelegationOptions): Delegation {
  const slots = createSlots(host, settings.maxChildren)
  const approve = createApprovals(host, settings.approvalSeconds, log)

  async function inspect(session: ChildSession): Promise<Omit<Spawned, "withheld">> {
    const work = await host.work(session.id)
    const child = childReport(session, work, { now: Date.now(), reportChars: settings.reportChars })
    return { child, text: child.status === "completed" ? reportOf(work.messages) : assistantText(work.messages) }
  }

  async function inspectOne(parentID: string, id: string): ReturnType<typeof inspect> {
    const session = (await host.children(parentID)).find((child) => child.id === id)
    if (!session) throw new Refusal(`The child ${id} has been deleted.`)
    return inspect({ ...session, running: false })
  }

  async function census(sessionID: string): ReturnType<Slots["census"]> {
    const { sessions, pending } = await slots.census(sessionID)
    const held = slots.of(sessionID)
    // The host calls a child idle until its turn has begun.
    const isRunning = ({ id, running }: ChildSession): boolean => running || held.some((slot) => slot.childID === id)
    return { sessions: sessions.map((each) => ({ ...each, running: isRunning(each) })), pending }
  }

  async function children(sessionID: string): Promise<ChildReport[]> {
    const { sessions, pending } = await census(sessionID)
    const inspected = await Promise.all(sessions.map(inspect))
    return [...inspected.map(({ child }) => child), ...pending.map((slot) => pendingReport(slot, Date.now()))]
  }

  async function underWay(sessionID: string): ReturnType<Delegation["underWay"]> {
    const { sessions, pending } = await census(sessionID)
    return [
      ...sessions.filter(({ running }) => running).map((each) => ({ name: nameOf(each), status: "running" as const })),
      ...pending.map((slot) => pendingReport(slot, Date.now())),
    ]
  }

  async function descendants(sessionID: string): Promise<ChildSession[]> {
    const own = await host.children(sessionID)
    return [...own, ...(await Promise.all(own.map(({ id }) => descendants(id)))).flat()]
  }

  async function stop(sessionID: string, idOrName: string): Promise<ChildReport> {
    const child = findRunning(await children(sessionID), idOrName)
    const slot = slots.of(sessionID).find(({ pendingID, childID }) => [pendingID, childID].includes(child.id))
    slot?.stop.abort(STOPPED)
    if (child.status === "pending" && slot) return slot.released.then(() => ({ ...child, status: "cancelled" }))
    await (slot ? slot.released : cancel(host, child.id, STOPPED))
    return (await inspectOne(sessionID, child.id)).child
  }

  async function runIn(slot: Slot): Promise<Spawned> {
    const { plan, parentID } = slot
    const id = await slots.fill(slot)
    const supervision = { id, launch: plan, idleSeconds: settings.idleSeconds, stop: slot.stop }
    const failure = await supervise(host, supervision).catch((error: unknown) => `${error}`)
    const { child, text } = await inspectOne(parentID, id)
    log.info("delegation", `${parentID}: child ${id} ended as ${child.status}${failure ? ` after ${failure}` : ""}`)
    return { child: failure ? { ...child, reason: failure } : child, text, withheld: plan.withheld }
  }

  async function spawn(request: SpawnRequest, caller: Caller): Promise<Spawned> {
    const [offer, parent] = await Promise.all([host.offer(), host.parent(caller.sessionID)])
    const plan = planChild(request, { offer, parent, agent: caller.agent, settings, otherTools })
    const slot = await slots.take(caller.sessionID, plan)
    try {
      void whenAborted(caller.signal).then(() => slot.stop.abort("its parent was aborted"))
      await approve(plan, caller, slot.stop.signal)
      return await runIn(slot)
    } finally {
      slot.release()
    }
  }

  return { children, underWay, descendants, stop, spawn }
}
