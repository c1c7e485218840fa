// Hands a command's answer to the TUI half, which opens it in a dialog.
//
// A host does not say which client a command came from. So the TUI half reports the keys that start and send a command,
// and an answer is offered only after one of those. Other clients then wait for nothing, and keep their answers even
// while a terminal has the same session open.

import { randomUUID } from "node:crypto"
import { within } from "../common/async.ts"

export type DialogOffer = { id: string; sessionID: string; text: string }

export type Dialogs = {
  /** Someone is typing a command in a TUI that has our entry loaded. */
  typing(): void
  /** A TUI has opened the offer with this id. */
  opened(id: string): void
  /** Whether a TUI has opened the answer to a command that arrived at `askedAt`. Never rejects. */
  show(sessionID: string, text: string, askedAt: number): Promise<boolean>
}

const TYPING_MS = 3000
const OPENING_MS = 2000

export function createDialogs(send: (offer: DialogOffer) => Promise<unknown>): Dialogs {
  let typedAt = Number.NEGATIVE_INFINITY
  const waiting = new Map<string, () => void>()
  return {
    typing() {
      typedAt = Date.now()
    },
    opened: (id) => waiting.get(id)?.(),
    async show(sessionID, text, askedAt) {
      if (typedAt < askedAt - TYPING_MS) return false
      const id = randomUUID()
      const opened = new Promise<void>((resolve) => waiting.set(id, resolve))
      return within(OPENING_MS, "opening a dialog", Promise.all([opened, send({ id, sessionID, text })]))
        .then(
          () => true,
          () => false,
        )
        .finally(() => waiting.delete(id))
    },
  }
}
