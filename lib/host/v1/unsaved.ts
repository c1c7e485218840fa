// Finds the messages that an earlier plugin has added to one request without storing them. They are not the user's,
// start no turn and get no number, so the core never sees them.

import { LOOKUP_MS, within } from "../../common/async.ts"
import type { Client, HostMessage } from "./client.ts"

const ANSWERS_KEPT = 4096

/** The host stores synthetic messages too, such as a background task's report, so only its store can tell those apart. */
const isInDoubt = ({ info, parts }: HostMessage): boolean =>
  info.role === "user" &&
  Array.isArray(parts) &&
  parts.length > 0 &&
  !parts.some((part) => part?.messageID === info.id && !(part.type === "text" && part.synthetic))

/** Gives a function that returns the positions of the stored ones among a request's messages. */
export function createStoredFilter(
  client: Client,
): (sessionID: string, messages: readonly HostMessage[]) => Promise<number[]> {
  const answers = new Map<string, Promise<boolean>>()

  /** A plugin may reuse a stored message's id, so a part must match too. */
  async function lookUp(id: string, { info, parts }: HostMessage): Promise<boolean> {
    const { data, response } = await client.session.message({ path: { id, messageID: info.id } })
    return data ? data.parts.some((stored) => parts.some((part) => part?.id === stored.id)) : response.status >= 500
  }

  function isStored(sessionID: string, message: HostMessage): boolean | Promise<boolean> {
    if (!message.info.id) return false
    if (!isInDoubt(message)) return true
    const key = `${message.info.id} ${message.parts[0]?.id}`
    const answer =
      answers.get(key) ?? within(LOOKUP_MS, "looking up a message", lookUp(sessionID, message)).catch(() => true)
    if (answers.size >= ANSWERS_KEPT) answers.clear()
    answers.set(key, answer)
    return answer
  }

  return async (sessionID, messages) => {
    const stored = await Promise.all(messages.map((message) => isStored(sessionID, message)))
    return [...messages.keys()].filter((position) => stored[position])
  }
}
