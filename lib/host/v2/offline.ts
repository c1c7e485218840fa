// Reads OpenCode 2's sessions from its exports and its database.

import { z } from "zod"
import type { RunSql } from "../database.ts"
import { type HostVersion, type StoredSession, sessionHeaderSchema } from "../offline/stored-session.ts"
import { usageOf, withoutUndone } from "../stored.ts"
import { OPENCODE_2 } from "../traits.ts"
import { modelName, type StoredMessage } from "./api.ts"
import { type MessageRow, messageOf } from "./archive.ts"
import { readMessages } from "./messages.ts"
import { usableWindow } from "./models.ts"

const isMessage = (value: unknown): boolean => typeof (value as StoredMessage | null)?.time?.created === "number"

const exportSchema = z.object({
  info: sessionHeaderSchema.extend({ location: z.object({ directory: z.string() }) }),
  messages: z.array(z.custom<StoredMessage>(isMessage)),
})

function readExport(data: unknown): StoredSession | undefined {
  const { info, messages } = exportSchema.safeParse(data).data ?? {}
  if (!info || !messages) return undefined
  const { directory } = info.location
  const stored = withoutUndone(messages, ({ id }) => id === info.revert?.messageID)
  const replies = stored.filter((message) => message.type === "assistant")
  return {
    info,
    directory,
    agent: replies.at(-1)?.agent,
    messages: [...readMessages(stored, directory).values()],
    charges: replies.flatMap(({ model, tokens, cost = 0 }) => {
      const usage = usageOf(tokens)
      return usage ? { model: modelName(model), usage, dollars: cost } : []
    }),
  }
}

const MESSAGES = "select id, type, data from session_message where session_id = ? order by seq"

const exportMessages = (query: RunSql, sessionID: string): StoredMessage[] =>
  query<MessageRow>(MESSAGES, sessionID).map(messageOf)

export const VERSION_2: HostVersion = {
  traits: OPENCODE_2,
  usableWindow,
  sessionTable: "session_v2",
  exportMessages,
  readExport,
}
