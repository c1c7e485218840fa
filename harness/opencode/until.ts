// Waits for something that the host does in its own time.
import { setTimeout as sleep } from "node:timers/promises"
import type { HostProject } from "./driver.ts"

const PATIENCE_MS = 60_000
const INTERVAL_MS = 15

/** Resolves with the first truthy value that `look` gives. */
export async function until<Value>(
  look: () => Value | Promise<Value>,
  what = String(look),
): Promise<NonNullable<Value>> {
  // Unlike the date, this does not jump when the machine sets its clock.
  const deadline = performance.now() + PATIENCE_MS
  while (performance.now() < deadline) {
    const value = await look()
    if (value) return value
    await sleep(INTERVAL_MS)
  }
  throw new Error(`Gave up waiting for ${what}`)
}

/**
 * Resolves once the host has taken in this text of a reply, which is later than when the provider sent it. A test that
 * expects a hang-up waits for this first: OpenCode 2 can leave the connection open if it is interrupted in between.
 */
export const announced = (project: Pick<HostProject, "events">, text: string): Promise<unknown> =>
  until(async () => JSON.stringify(await project.events()).includes(text), `the host to announce "${text}"`)
