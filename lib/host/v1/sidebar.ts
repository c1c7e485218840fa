// Answers the sidebar's questions in OpenCode 1. With no sidebar on screen there are none, and nothing is worked out.

import type { Hooks } from "@opencode-ai/plugin"
import { sidebarLines } from "../../commands/sidebar.ts"
import { dataOf } from "./client.ts"
import type { Context } from "./server.ts"
import { askedIn, telling } from "./sidebar-channel.ts"

export function sidebarHooks(context: Context): Hooks {
  return {
    event: async ({ event }) => {
      const sessionID = event.type === "tui.command.execute" ? askedIn(event.properties.command) : undefined
      if (!sessionID) return
      const command = telling({ sessionID, lines: await sidebarLines(context, sessionID) })
      await dataOf(context.host.client.tui.publish({ body: { type: "tui.command.execute", properties: { command } } }))
    },
  }
}
