// Shows the user a text in OpenCode 2: as a toast, through our TUI half, or as a note in the chat.

import { METADATA_KEY } from "../metadata.ts"
import { type Toast, toastOf } from "../toast.ts"
import type { Api, StoredMessage } from "./api.ts"
import { isNote } from "./messages.ts"

export type Screen = {
  toast(sessionID: string, toast: Toast): Promise<void>
  say(sessionID: string, text: string): Promise<void>
  /** In a running turn the host would take a note for new input. */
  note(sessionID: string, text: string): Promise<void>
  noteWhenIdle(sessionID: string, text: string): void
}

/**
 * The user is shown a note's description, and we take the note out of each request. Once the plugin is removed the
 * host sends its text, and some providers refuse an empty one.
 */
const NOTE_TEXT = "(A plugin showed the user a message here. It needs no answer.)"

export function createScreen(api: Api, toast: Screen["toast"]): Screen {
  const held = new Map<string, string[]>()

  async function note(sessionID: string, description: string): Promise<void> {
    await api.session.synthetic({
      sessionID,
      text: NOTE_TEXT,
      description,
      metadata: { [METADATA_KEY]: {} },
      resume: false,
    })
  }

  async function postHeld(sessionID: string, texts: readonly string[]): Promise<void> {
    await api.session.wait({ sessionID }).finally(() => held.delete(sessionID))
    await note(sessionID, texts.join("\n\n"))
  }

  function noteWhenIdle(sessionID: string, text: string): void {
    const texts = held.get(sessionID) ?? []
    held.set(sessionID, texts)
    // The session may have been deleted meanwhile.
    if (texts.push(text) === 1) postHeld(sessionID, texts).catch(() => undefined)
  }

  return { toast, say: (sessionID, text) => toast(sessionID, toastOf(text)), note, noteWhenIdle }
}

const INPUT: readonly StoredMessage["type"][] = [
  "user",
  "assistant",
  "synthetic",
  "shell",
  "skill",
  "compaction",
  "idle",
]

/** A note waits in the session's inbox, and a redo or `/compact` makes the host take it for something to answer. */
export function answersOnlyNotes(stored: readonly StoredMessage[]): boolean {
  const at = stored.findLastIndex((message) => INPUT.includes(message.type) && !isNote(message))
  const before = stored[at]
  if (!stored.slice(at + 1).some(isNote)) return false
  if (before?.type === "compaction") return before.reason === "manual"
  return !before || before.type === "idle" || (before.type === "assistant" && before.finish === "stop")
}
