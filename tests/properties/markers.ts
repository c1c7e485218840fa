// Reads the markers of a request as a model would, and follows their references.
import type { MemorySession } from "../../harness/hooks/session.ts"
import { callsOf, resultOf, type Stored } from "../../harness/hooks/wire.ts"

export type Recalled = { heading: string; text: string; images: string[] }

/** Reminders list calls too, but ones that are still there. */
export const digestsIn = (messages: readonly Stored[]): string[] =>
  callsOf(messages)
    .flatMap((part) => resultOf(part).match(/^\[pruned \w{3} #.*(?:\n.+)*/gm) ?? [])
    .filter((marker) => !marker.includes("a note from the pruning plugin"))

function refsIn(digest: string): string[] {
  const listed = [...digest.matchAll(/^#(\d+[a-z]?) |recall (\d+[a-z]?)\.args|#(\d+[a-z]?)(?:\)|: the large)/gm)]
  const spans = [...digest.matchAll(/^#(\d+)[a-z]?-(\d+)[a-z]? /gm)].flatMap(([, from, to]) =>
    Array.from({ length: Number(to) - Number(from) + 1 }, (_, at) => `${Number(from) + at}`),
  )
  return [...listed.map(([, ...refs]) => refs.join("")), ...spans]
}

async function recallWhole(session: MemorySession, ref: string, page = 1): Promise<Recalled> {
  const { output, attachments } = await session.use("recall", { ref, page })
  const heading = output.slice(0, output.indexOf("\n"))
  const rest = heading.includes("to go on") ? (await recallWhole(session, ref, page + 1)).text : ""
  return { heading, text: output.slice(heading.length + 1) + rest, images: attachments.map(({ url }) => url) }
}

/** Everything that the request's markers lead to, by reference. Those that lead nowhere are left out. */
export async function recallListed(session: MemorySession, messages: readonly Stored[]) {
  const recalled = new Map<string, Recalled>()
  const refs = new Set(digestsIn(messages).flatMap(refsIn))
  for (const ref of refs) {
    const found = await recallWhole(session, ref).catch(() => undefined)
    if (!found) continue
    recalled.set(ref, found)
    const several = found.heading.startsWith("That names several") ? found.text.match(/(?<=^#)\w+/gm) : undefined
    for (const other of several ?? found.heading.match(/\d+[a-z]?\.(?:args|result|thought)/g) ?? []) refs.add(other)
  }
  return recalled
}
