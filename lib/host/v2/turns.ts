// Follows OpenCode 2's events: which sessions are running, and which are forked, finished or deleted.

import type { Api, HostEvent, HostSession } from "./api.ts"
import type { ContextV2 } from "./setup.ts"

export type Turns = {
  isRunning(session: HostSession): boolean
  /** The host may announce a turn before it has loaded the plugin. */
  began(sessionID: string): void
  /** Events of other directories come too. Returns what ends the subscription. */
  listen(listener: (event: HostEvent) => Promise<void> | void): () => void
  /** Resolves when the host stops sending events. */
  follow(signal: AbortSignal, onError: (error: unknown) => void): Promise<void>
}

const endsTurn = ({ type }: HostEvent): boolean => /^session\.execution\.(?:succeeded|failed|interrupted)$/.test(type)

export const sessionIDOf = ({ data }: HostEvent): string =>
  (data as { sessionID?: string } | undefined)?.sessionID ?? ""

export function createTurns(api: Api): Turns {
  const running = new Set<string>()
  const listeners = new Set<Parameters<Turns["listen"]>[0]>()

  return {
    // Events come a little late, and by its times alone a session that the host did not live to finish would be running.
    isRunning: ({ id, time }) => running.has(id) && (time.busy ?? 0) > (time.idle ?? 0),
    began: (sessionID) => void running.add(sessionID),
    listen(listener) {
      listeners.add(listener)
      return () => void listeners.delete(listener)
    },
    async follow(signal, onError) {
      for await (const event of api.event.subscribe({ signal })) {
        if (event.type === "session.execution.started") running.add(sessionIDOf(event))
        if (endsTurn(event)) running.delete(sessionIDOf(event))
        for (const listener of listeners) Promise.resolve(event).then(listener).catch(onError)
      }
    },
  }
}

export function followSessions({ api, engine, turns }: ContextV2): void {
  let forksOpened: Promise<unknown> = Promise.resolve()

  async function isHere(sessionID: string): Promise<boolean> {
    const session = await api.session.get({ sessionID }).catch(() => undefined)
    return session?.location.directory === api.location.directory
  }

  turns.listen(async (event) => {
    const id = sessionIDOf(event)
    if (event.type === "session.deleted") {
      await forksOpened
      engine.remove(id)
    }
    // Opening a fork copies its source's state, and the source may be deleted before the fork's first request.
    if (event.type === "session.forked") {
      forksOpened = forksOpened.then(async () => (await isHere(id)) && engine.isSubAgent(id))
    }
    if (endsTurn(event) && (await isHere(id))) await engine.endTurn(id)
  })
}
