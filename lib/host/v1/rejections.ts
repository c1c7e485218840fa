// Tells the engine of the requests that a provider refuses in OpenCode 1. A plugin cannot have one sent again there.

import type { Hooks } from "@opencode-ai/plugin"
import type { Event } from "@opencode-ai/sdk/v2"
import type { Context } from "./server.ts"

type ErrorData = { message?: string; responseBody?: string; statusCode?: number }

export function rejectionHooks({ engine }: Context): Hooks {
  async function follow({ type, properties }: Event): Promise<void> {
    if (type !== "session.error" || !properties.sessionID || !properties.error) return
    const { message = "", responseBody = "", statusCode }: ErrorData = properties.error.data
    await engine.rejected(properties.sessionID, { text: `${message}\n${responseBody}`, status: statusCode })
  }

  return { event: ({ event }) => follow(event as Event) }
}
