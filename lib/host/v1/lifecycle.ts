// Follows OpenCode 1's events: sessions that are forked, finished or deleted, and requests that a provider refuses.
// It also warns the user when nothing will be pruned.

import type { Hooks } from "@opencode-ai/plugin"
import type { Event } from "@opencode-ai/sdk/v2"
import { stoppageOf } from "../../commands/status.ts"
import { ownMetadata } from "../metadata.ts"
import { showToast } from "./notes.ts"
import type { ContextV1 } from "./server.ts"

export function lifecycleHooks({ engine }: ContextV1): Hooks {
  let forksOpened: Promise<unknown> = Promise.resolve()

  async function follow(event: Event): Promise<void> {
    if (event.type === "session.deleted") {
      await forksOpened
      engine.remove(event.properties.info.id)
    }
    // Opening a fork copies its source's state, and the source may be deleted before the fork's first request.
    if (event.type === "session.created" && ownMetadata(event.properties.info).owner) {
      forksOpened = Promise.allSettled([forksOpened, engine.isSubAgent(event.properties.info.id)]).then(() => undefined)
    }
    if (event.type === "session.idle") await engine.endTurn(event.properties.sessionID)
  }

  return { event: ({ event }) => follow(event as Event), dispose: async () => engine.flush() }
}

export function warningHooks({ engine, host }: ContextV1): Hooks {
  let told: string | undefined
  return {
    // At start-up the TUI is not listening yet.
    "chat.params": async () => {
      const warning = stoppageOf(engine) ?? host.others.problems[0]
      if (!warning || warning === told) return
      told = warning
      void showToast(host.client, warning, "warning").catch(() => undefined)
    },
  }
}

type ErrorData = { message?: string; responseBody?: string; statusCode?: number }

/** The engine only learns from a refusal, since OpenCode 1 gives a plugin no way to have a request sent again. */
export function rejectionHooks({ engine }: ContextV1): Hooks {
  async function follow({ type, properties }: Event): Promise<void> {
    if (type !== "session.error" || !properties.sessionID || !properties.error) return
    const { message = "", responseBody = "", statusCode }: ErrorData = properties.error.data
    await engine.rejected(properties.sessionID, { text: `${message}\n${responseBody}`, status: statusCode })
  }

  return { event: ({ event }) => follow(event as Event) }
}
