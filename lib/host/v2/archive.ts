// Reads what a compaction has hidden. OpenCode 2 gives plugins no way to it, so this opens its database, read-only.

import { resolve } from "node:path"
import { dataDirectory } from "../../config/files.ts"
import { readDatabase } from "../database.ts"
import type { StoredMessage } from "./api.ts"

export type MessageRow = { id: string; type: string; data: string }

const RELEASE_CHANNELS = ["latest", "dev", "beta", "next", "prod"]
const UP_TO = `select id, type, data from session_message
  where session_id = ?1 and seq <= (select seq from session_message where session_id = ?1 and id = ?2) order by seq`

export const messageOf = ({ id, type, data }: MessageRow): StoredMessage => ({ ...JSON.parse(data), id, type })

function databasePath(channel: string): string {
  const { env } = process
  const shared = RELEASE_CHANNELS.includes(channel) || ["1", "true"].includes(env.OPENCODE_DISABLE_CHANNEL_DB ?? "")
  const name = shared ? "opencode.db" : `opencode-${channel.replace(/[^\w.-]/g, "-")}.db`
  return resolve(dataDirectory(env), env.OPENCODE_DB ?? name)
}

/** The messages before `first`, oldest first. Rejects unless the database holds `first` as the host reports it. */
export async function messagesBefore(
  first: StoredMessage,
  sessionID: string,
  channel: string,
): Promise<StoredMessage[]> {
  const rows = await readDatabase(databasePath(channel), (query) => query<MessageRow>(UP_TO, sessionID, first.id))
  const messages = rows.map(messageOf)
  if (messages.pop()?.time?.created !== first.time.created) throw new Error("it does not hold this session")
  if (messages.some((each) => each.type === "assistant" && !Array.isArray(each.content))) {
    throw new Error("its layout has changed")
  }
  return messages
}
