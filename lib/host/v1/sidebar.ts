// Answers the sidebar's questions in OpenCode 1. With no sidebar on screen there are none, and nothing is worked out.

import type { Hooks } from "@opencode-ai/plugin"
import { sidebarLines } from "../../commands/sidebar.ts"
import { publishing, signalIn } from "./channel.ts"
import { dataOf } from "./client.ts"
import type { Context } from "./server.ts"

export function sidebarHooks(context: Context): Hooks {
  return {
    event: async ({ event }) => {
      const signal = signalIn(event)
      if (signal?.kind !== "askSidebar") return
      const { sessionID } = signal
      const lines = await sidebarLines(context, sessionID)
      await dataOf(context.host.client.tui.publish(publishing({ kind: "sidebar", sessionID, lines })))
    },
  }
}
