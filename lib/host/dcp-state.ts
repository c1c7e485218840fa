// Reads what DCP had taken out of a session, so that a session which moves over to this plugin does not grow back.

import { readFileSync } from "node:fs"
import { join } from "node:path"
import { z } from "zod"
import type { InheritedCuts } from "../pruning/input.ts"

const blockSchema = z.object({
  /** False once the user has decompressed it, or a later block has taken it in. */
  active: z.boolean(),
  compressMessageId: z.string(),
  effectiveMessageIds: z.array(z.string()),
})

const stateSchema = z.object({
  prune: z.object({
    /** By the id of the call. */
    tools: z.record(z.string(), z.unknown()).catch({}),
    messages: z.object({ blocksById: z.record(z.string(), blockSchema) }).catch({ blocksById: {} }),
  }),
})

/** Undefined where DCP has kept nothing that we can read. The session is then pruned like any other. */
export function readDcpCuts(dataDirectory: string, sessionID: string): InheritedCuts | undefined {
  try {
    const text = readFileSync(join(dataDirectory, "storage", "plugin", "dcp", `${sessionID}.json`), "utf8")
    const { tools, messages } = stateSchema.parse(JSON.parse(text)).prune
    const blocks = Object.values(messages.blocksById).filter(({ active }) => active)
    const summaries = blocks.flatMap((block) =>
      block.effectiveMessageIds.map((id) => [id, block.compressMessageId] as const),
    )
    return { summarisedIn: new Map(summaries), calls: new Set(Object.keys(tools)) }
  } catch {
    return undefined
  }
}
