// Holds each session to its number of children. The host's list is the count, so it survives a restart.

import { createQueue } from "../common/async.ts"
import { Refusal } from "../common/errors.ts"
import type { ChildPlan } from "./plan-child.ts"
import type { ChildSession, DelegationHost } from "./port.ts"

/** A spawn that is going on in this process. */
export type Slot = {
  parentID: string
  plan: ChildPlan
  /** What names it until the child has a session. */
  pendingID: string
  childID?: string
  takenAt: number
  stop: AbortController
  /** Settles when the spawn is over. */
  released: Promise<void>
  release(): void
}

export type Slots = {
  /** Rejects where the session has no slot left. */
  take(parentID: string, plan: ChildPlan): Promise<Slot>
  /** Makes the slot's child session, and gives its id. */
  fill(slot: Slot): Promise<string>
  /** Each child once: as a session, or as a slot that has none yet. */
  census(parentID: string): Promise<{ sessions: ChildSession[]; pending: Slot[] }>
  of(parentID: string): Slot[]
}

export function createSlots(host: DelegationHost, most: number): Slots {
  const taken = new Set<Slot>()
  const of = (parentID: string): Slot[] => [...taken].filter((slot) => slot.parentID === parentID)
  let serial = 0

  // Counting and creating take turns: a child that is being made would be counted twice, or not at all.
  const inTurn = createQueue()

  async function census(parentID: string): ReturnType<Slots["census"]> {
    const sessions = await host.children(parentID)
    return { sessions, pending: of(parentID).filter(({ childID }) => !childID) }
  }

  async function take(parentID: string, plan: ChildPlan): Promise<Slot> {
    const { sessions, pending } = await census(parentID)
    if (sessions.length + pending.length >= most) {
      throw new Refusal(
        `This session has used all of its ${most} slots for children, finished ones included. Do the work yourself.`,
      )
    }
    let resolve = (): void => undefined
    const slot: Slot = {
      parentID,
      plan,
      pendingID: `pending-${++serial}`,
      takenAt: Date.now(),
      stop: new AbortController(),
      released: new Promise((settle) => {
        resolve = settle
      }),
      release() {
        taken.delete(slot)
        resolve()
      },
    }
    taken.add(slot)
    return slot
  }

  async function fill(slot: Slot): Promise<string> {
    slot.childID = await host.create(slot.parentID, slot.plan)
    return slot.childID
  }

  return {
    take: (parentID, plan) => inTurn(parentID, () => take(parentID, plan)),
    fill: (slot) => inTurn(slot.parentID, () => fill(slot)),
    census: (parentID) => inTurn(parentID, () => census(parentID)),
    of,
  }
}
