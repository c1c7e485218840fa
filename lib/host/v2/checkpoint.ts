// After a compaction, OpenCode 2 sends a checkpoint: the summary, and the whole of the last turn as text, taken from
// the stored history. A pruned turn can be several times the window, and the session would then refuse every request.

import { POLICY } from "../../policy.ts"
import { CHARS_PER_TOKEN } from "../../transcript/tokens.ts"
import type { HostRequest } from "./api.ts"

const OPENING = "<recent-context>\n"
/** Before each message or call of the kept turn. A result stays with its call. */
const ENTRY_START = /^(?=\[(?:User|Assistant[a-z ]*)\]: )/m
const LEFT_OUT = "[Earlier steps of this turn are left out for lack of room.]\n\n"

/** The checkpoint with only the user's messages and the newest steps, where it would crowd a window of `usable` tokens. */
export function fitCheckpoint(text: string, usable: number): string {
  const { most, kept } = POLICY.window.checkpoint
  const start = text.indexOf(OPENING)
  if (start < 0 || usable === 0 || text.length <= most * usable * CHARS_PER_TOKEN) return text
  const entries = text.slice(start + OPENING.length).split(ENTRY_START)
  let room = kept * usable * CHARS_PER_TOKEN
  const tooOld = entries.slice(0, -1).findLastIndex((entry) => {
    room -= entry.length
    return room < 0
  })
  if (tooOld < 0) return text
  const prompts = entries.slice(0, tooOld + 1).filter((entry) => entry.startsWith("[User]: "))
  return [text.slice(0, start), OPENING, ...prompts, LEFT_OUT, ...entries.slice(tooOld + 1)].join("")
}

/** A checkpoint is always the first message. */
export function withFittedCheckpoint(messages: HostRequest["messages"], usable: number): HostRequest["messages"] {
  const [first, ...rest] = messages
  if (first?.role !== "user") return messages
  const content = first.content.map((part) =>
    part.type === "text" ? { ...part, text: fitCheckpoint(part.text, usable) } : part,
  )
  return [{ ...first, content } as typeof first, ...rest]
}
