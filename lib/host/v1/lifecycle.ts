// Follows sessions in OpenCode 1 as they are forked, changed, finished and deleted, and warns when nothing will be pruned.

import type { Hooks } from "@opencode-ai/plugin"
import type { Config, Event } from "@opencode-ai/sdk/v2"
import { stoppageOf } from "../../commands/status.ts"
import { besideDcp, dcpAmong } from "../dcp.ts"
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
  let told = false
  return {
    config: async (config) => {
      const dcp = dcpAmong((config as Config).plugin?.map((entry) => (Array.isArray(entry) ? entry[0] : entry)) ?? [])
      if (dcp) engine.standDown(besideDcp(dcp))
    },
    // At start-up the TUI is not listening yet.
    "chat.params": async () => {
      const stoppage = told ? undefined : stoppageOf(engine)
      told = true
      if (stoppage) void showToast(host.client, stoppage, "warning").catch(() => undefined)
    },
  }
}
