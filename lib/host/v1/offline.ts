// Reads OpenCode 1's sessions from its exports and its database.

import { z } from "zod"
import type { RunSql } from "../database.ts"
import { type HostVersion, type StoredSession, sessionHeaderSchema } from "../offline/stored-session.ts"
import { usageOf, withoutUndone } from "../stored.ts"
import { OPENCODE_1 } from "../traits.ts"
import type { HostMessage } from "./client.ts"
import { inCharge, readMessages } from "./messages.ts"
import { usableWindow } from "./models.ts"

const isMessage = (value: unknown): boolean => typeof (value as HostMessage | null)?.info?.role === "string"

const exportSchema = z.object({
  info: sessionHeaderSchema.extend({ directory: z.string().catch("") }),
  messages: z.array(z.custom<HostMessage>(isMessage)),
})

function readExport(data: unknown): StoredSession | undefined {
  const { info, messages } = exportSchema.safeParse(data).data ?? {}
  if (!info || !messages) return undefined
  const stored = withoutUndone(
    messages,
    (message) => Boolean(info.revert) && message.info.id === info.revert?.messageID,
  )
  return {
    info,
    directory: info.directory,
    agent: inCharge(stored).agent,
    messages: readMessages(stored, info.directory),
    charges: stored.flatMap(({ info: reply }) => {
      const usage = reply.role === "assistant" && usageOf(reply.tokens)
      return usage ? { model: `${reply.providerID}/${reply.modelID}`, usage, dollars: reply.cost } : []
    }),
  }
}

const MESSAGES = "select id, data from message where session_id = ? order by time_created, id"
const PARTS = "select data from part where message_id = ? order by id"

const exportMessages = (query: RunSql, sessionID: string): HostMessage[] =>
  query<{ id: string; data: string }>(MESSAGES, sessionID).map(({ id, data }) => ({
    info: { ...JSON.parse(data), id },
    parts: query<{ data: string }>(PARTS, id).map((part) => JSON.parse(part.data)),
  }))

export const VERSION_1: HostVersion = {
  traits: OPENCODE_1,
  usableWindow,
  sessionTable: "session",
  exportMessages,
  readExport,
}
