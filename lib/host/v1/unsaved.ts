// Finds the messages that an earlier plugin has added to one request without storing them. They are not the user's,
// start no turn and get no number, so the core never sees them.

import type { Part } from "@opencode-ai/sdk/v2"
import { LOOKUP_MS, within } from "../../common/async.ts"
import { setNewest } from "../../common/recent.ts"
import type { Client, HostMessage } from "./client.ts"

const ANSWERS_KEPT = 4096

/** The ids of a stored message's parts. A message that the host could not look up counts as stored. */
type PartsStored = readonly string[] | "unsaved" | "unknown"

export type StoredFilter = {
  /** Spares the lookup of a prompt that the host is about to store. */
  prompted(messageID: string, parts: readonly Pick<Part, "id">[]): void
  /** The positions of the stored ones among a request's messages. */
  storedAmong(sessionID: string, messages: readonly HostMessage[]): Promise<number[]>
}

/** A plugin's message can look like any other, but a model's step and the prompt that it answers are the host's. */
function surelyStored(messages: readonly HostMessage[]): Set<string> {
  const ids = new Set<string>()
  for (const { info, parts } of messages) {
    if (info.role !== "assistant" || !Array.isArray(parts)) continue
    if (parts.some((part) => part?.type === "step-start")) ids.add(info.id).add(info.parentID)
  }
  return ids
}

export function createStoredFilter(client: Client): StoredFilter {
  const answers = new Map<string, PartsStored | Promise<PartsStored>>()

  async function lookUp(id: string, messageID: string): Promise<PartsStored> {
    const { data, response } = await client.session.message({ path: { id, messageID } })
    return data ? data.parts.map((part) => part.id) : response.status >= 500 ? "unknown" : "unsaved"
  }

  async function isStored(sessionID: string, { info, parts }: HostMessage, sharesID: boolean): Promise<boolean> {
    const asked =
      answers.get(info.id) ??
      within(LOOKUP_MS, "looking up a message", lookUp(sessionID, info.id)).catch((): PartsStored => "unknown")
    setNewest(answers, info.id, asked, ANSWERS_KEPT)
    const answer = await asked
    if (typeof answer === "string") return answer === "unknown"
    // Only a copy is told by its parts, since a plugin may also replace those of the stored message.
    return !sharesID || (Array.isArray(parts) && parts.some((part) => answer.includes(part?.id)))
  }

  async function storedAmong(sessionID: string, messages: readonly HostMessage[]): Promise<number[]> {
    const sure = surelyStored(messages)
    const uses = new Map<string, number>()
    for (const { info } of messages) uses.set(info.id, (uses.get(info.id) ?? 0) + 1)
    const stored = await Promise.all(
      messages.map((message) => {
        const { id } = message.info
        const sharesID = uses.get(id) !== 1
        return Boolean(id) && ((sure.has(id) && !sharesID) || isStored(sessionID, message, sharesID))
      }),
    )
    // Of copies that are alike even in their parts, the first counts.
    return messages.flatMap(({ info }, position) => (stored[position] && uses.delete(info.id) ? position : []))
  }

  const prompted: StoredFilter["prompted"] = (messageID, parts) => {
    const partIDs = parts.map(({ id }) => id)
    setNewest(answers, messageID, partIDs, ANSWERS_KEPT)
  }

  return { prompted, storedAmong }
}
