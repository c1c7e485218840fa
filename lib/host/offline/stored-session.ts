// A session as it is read from OpenCode's files with no OpenCode running, and what each version provides for that.

import { z } from "zod"
import type { Charge } from "../../billing/implied-prices.ts"
import type { HostTraits } from "../../providers/host-traits.ts"
import type { Message } from "../../transcript/message.ts"
import type { RunSql } from "../database.ts"
import type { Limits } from "../stored.ts"

/** What the exports of both versions say of a session. */
export const sessionHeaderSchema = z.object({
  id: z.string(),
  title: z.string().catch(""),
  parentID: z.string().nullish(),
  time: z.object({ created: z.number() }).catch({ created: 0 }),
  revert: z.object({ messageID: z.string() }).nullish(),
})

export type StoredSession = {
  info: z.infer<typeof sessionHeaderSchema>
  directory: string
  agent: string | undefined
  messages: Message[]
  /** What the host recorded as the cost of each reply. */
  charges: (Charge & { model: string })[]
}

export type HostVersion = {
  traits: HostTraits
  usableWindow(limits: Limits, reserved: number | undefined): number
  /** The table that lists its sessions. */
  sessionTable: string
  /** A session's messages from its database, as an export has them. */
  exportMessages(query: RunSql, sessionID: string): unknown[]
  /** Undefined for anything but an export of this version. */
  readExport(data: unknown): StoredSession | undefined
}
