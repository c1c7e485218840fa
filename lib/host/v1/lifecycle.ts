// Follows sessions in OpenCode 1 as they are forked, changed, finished and deleted, and warns when nothing will be pruned.

import type { Hooks } from "@opencode-ai/plugin"
import type { Event } from "@opencode-ai/sdk/v2"
import { stoppageOf } from "../../commands/status.ts"
import { ownMetadata } from "../metadata.ts"
import { showToast } from "./notes.ts"
import type { Context } from "./server.ts"

export function lifecycleHooks({ engine }: Context): Hooks {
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

export function warningHooks({ engine, host }: Context): Hooks {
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
