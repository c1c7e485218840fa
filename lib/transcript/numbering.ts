// Numbers a session's messages in the order in which they are first seen, and remembers their facts.

import { fingerprint } from "../common/fingerprint.ts"
import { type Facts, factsOf, shapeOf } from "./facts.ts"
import type { DescribeCall, Message } from "./message.ts"

export type Numbering = {
  /** The key of message 1, 2, … Numbers are never reused, so a reference cannot come to mean something else. */
  readonly keys: readonly number[]
  /** Each message's number and facts. Messages that are new get the next numbers. */
  identify(messages: readonly Message[]): NumberedMessage[]
  /**
   * The same numbers with facts of their own, for messages as they are stored. Digests and tidied results are remembered
   * by their facts, and must not pass from the stored text into a request in which a plugin has masked a secret.
   */
  forStored(): Numbering
}

export type NumberedMessage = { number: number; facts: Facts }

/**
 * A message is known by what forks, exports and both host versions keep: its time, and its first call's id or its
 * side. Twins, which are alike in both, are told apart by their order.
 */
type Twins = { time: number; mark: string; entries: NumberedMessage[]; pass: number; seen: number }

const markOf = ({ calls, author }: Message): string => calls[0]?.id ?? (author === "user" ? "(user)" : "(step)")

export function createNumbering(storedKeys: readonly number[], describe: DescribeCall): Numbering {
  const keys = [...storedKeys]
  const numbers = new Map(keys.map((key, at) => [key, at + 1]))

  function numberFor(stamp: string): number {
    const key = fingerprint(stamp)
    const number = numbers.get(key) ?? keys.push(key)
    numbers.set(key, number)
    return number
  }

  const stored: Numbering = { keys, identify: createIdentifier(numberFor, describe), forStored: () => stored }
  return { ...stored, identify: createIdentifier(numberFor, describe) }
}

function createIdentifier(numberFor: (stamp: string) => number, describe: DescribeCall): Numbering["identify"] {
  const byStamp = new Map<string, Twins>()
  /** By position in the last request. The next one mostly extends it, and this spares it the lookups. */
  const last: Twins[] = []
  let pass = 0

  function twinsOf(time: number, mark: string, position: number): Twins {
    const likely = last[position]
    if (likely?.time === time && likely.mark === mark) return likely
    const stamp = `${time} ${mark}`
    const twins = byStamp.get(stamp) ?? { time, mark, entries: [], pass, seen: 0 }
    byStamp.set(stamp, twins)
    last[position] = twins
    return twins
  }

  function entryFor(message: Message, position: number): NumberedMessage {
    const mark = markOf(message)
    const twins = twinsOf(message.time, mark, position)
    const place = twins.pass === pass ? twins.seen : 0
    twins.pass = pass
    twins.seen = place + 1
    const known = twins.entries[place]
    if (known?.facts.shape === shapeOf(message)) return known
    const number = known?.number ?? numberFor(`${place} ${message.time} ${mark}`)
    const entry = { number, facts: factsOf(message, number, describe) }
    twins.entries[place] = entry
    return entry
  }

  return (messages) => {
    pass++
    return messages.map(entryFor)
  }
}
