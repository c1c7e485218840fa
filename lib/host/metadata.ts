// Our corner of a session's metadata, which forks copy.

import { createQueue } from "../common/async.ts"

export const METADATA_KEY = "secateur"

type Metadata = Readonly<Record<string, unknown>>

export function ownMetadata({ metadata }: { metadata?: Metadata }): Record<string, unknown> {
  const own = metadata?.[METADATA_KEY]
  return typeof own === "object" && own !== null ? { ...own } : {}
}

/** OpenCode 1 records no link from a fork to its source, but it copies the source's metadata, and so its mark. */
export function markedSource(session: { id: string; metadata?: Metadata }): string | undefined {
  const { owner } = ownMetadata(session)
  return typeof owner === "string" && owner !== session.id ? owner : undefined
}

export type MergeMetadata = (sessionID: string, values: Metadata) => Promise<void>

/** An update replaces the whole object, so each one reads first, and ours take turns. */
export function createMetadataWriter(
  read: (sessionID: string) => Promise<{ metadata?: Metadata }>,
  write: (sessionID: string, metadata: Metadata) => Promise<unknown>,
): MergeMetadata {
  const inTurn = createQueue()

  async function merge(id: string, values: Metadata): Promise<void> {
    const session = await read(id)
    const own = ownMetadata(session)
    const merged = { ...own, ...values }
    if (JSON.stringify(merged) !== JSON.stringify(own)) await write(id, { ...session.metadata, [METADATA_KEY]: merged })
  }

  return (id, values) => inTurn(id, () => merge(id, values))
}
