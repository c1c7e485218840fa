// Runs a child to its end, and cancels it when it is told to or the child falls silent.

import { setTimeout as sleep } from "node:timers/promises"
import { whenAborted } from "../common/async.ts"
import { counted } from "../common/format.ts"
import type { DelegationHost, Launch } from "./port.ts"

const ABORT_ATTEMPTS = 20
const ABORT_PAUSE_MS = 250

/** Aborts first: a record that cannot be written must not leave the child running. */
export async function cancel(
  host: DelegationHost,
  id: string,
  reason: string,
  ended?: Promise<unknown>,
): Promise<void> {
  // An abort that arrives before the host has begun the turn does nothing, so it is repeated until the turn ends.
  const over = Promise.resolve(ended).then(() => true)
  for (let attempt = 0; attempt < ABORT_ATTEMPTS; attempt++) {
    await host.abort(id)
    if (await Promise.race([over, sleep(ABORT_PAUSE_MS, false)])) break
  }
  await host.record(id, { cancelled: { reason, at: Date.now() } })
}

export type Supervision = { id: string; launch: Launch; idleSeconds: number; stop: AbortController }

/** Aborting `stop` with a reason cancels the child. Rejects where the host could not run it. */
export async function supervise(host: DelegationHost, { id, launch, idleSeconds, stop }: Supervision): Promise<void> {
  if (stop.signal.aborted) return cancel(host, id, stop.signal.reason)
  let timer: NodeJS.Timeout | undefined
  let watching = true

  function restartTimer(): void {
    clearTimeout(timer)
    if (watching) timer = setTimeout(checkSilence, idleSeconds * 1000)
  }

  async function checkSilence(): Promise<void> {
    const expired = timer
    const work = await host.work(id).catch(() => undefined)
    if (work?.inTool || timer !== expired) restartTimer()
    else stop.abort(`it showed no activity for ${counted(idleSeconds, "second")}`)
  }

  restartTimer()
  try {
    const turn = host.run(id, launch, restartTimer)
    const reason = await Promise.race([turn, whenAborted(stop.signal)])
    if (reason) await cancel(host, id, reason, Promise.allSettled([turn]))
  } finally {
    watching = false
    clearTimeout(timer)
  }
}
