// Leaves a session in OpenCode 1 small enough to go on without the plugin.

import type { AssistantMessage, ToolPart } from "@opencode-ai/sdk/v2"
import type { CallPlace, Handover } from "../../commands/command.ts"
import { splitModel } from "../stored.ts"
import { type Client, dataOf, messagesOf, rawClient } from "./client.ts"

export function createHandover(client: Client): Handover {
  async function exists(id: string): Promise<boolean> {
    return (await client.session.get({ path: { id } })).response.status !== 404
  }

  /** The host sends a placeholder for a result that has a `compacted` time, and keeps the text. */
  async function clearResults(id: string, calls: readonly CallPlace[]): Promise<void> {
    const places = new Set(calls.map(({ time, index }) => `${time} ${index}`))
    for (const { info, parts } of await messagesOf(client, id)) {
      const tools = parts.filter((part): part is ToolPart => part.type === "tool")
      for (const [index, part] of tools.entries()) {
        if (part.state.status !== "completed" || !places.has(`${info.time.created} ${index}`)) continue
        const body = { ...part, state: { ...part.state, time: { ...part.state.time, compacted: Date.now() } } }
        await dataOf(rawClient(client).patch({ url: `/session/${id}/message/${info.id}/part/${part.id}`, body }))
      }
    }
  }

  async function compact(id: string, model: string): Promise<void> {
    const [providerID, modelID] = splitModel(model)
    await dataOf(client.session.summarize({ path: { id }, body: { providerID, modelID } }))
    // The call succeeds even where the provider has refused.
    const last = (await messagesOf(client, id)).at(-1)?.info as AssistantMessage | undefined
    if (last?.error) throw new Error(`its compaction failed with ${last.error.name}`)
  }

  return { exists, clearResults, compact }
}
