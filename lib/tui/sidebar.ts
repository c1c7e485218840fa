// Draws the sidebar's block, and keeps it filled for the session on screen.

import type { Toolkit } from "./toolkit.ts"

/** How a host's TUI gets a session's lines. It calls `show` with each answer, and `changed` when they may be stale. */
export type Feed = (
  sessionID: string,
  show: (lines: string[]) => void,
  changed: () => void,
) => { ask(): Promise<unknown>; subscriptions: (() => void)[] }

/** Each question makes the server read the history, so a burst of events leads to one. */
const REFRESH_MS = 1000
const NO_ANSWER = ["No figures yet"]

/** Returns what ends the watching. */
function watch(feed: Feed, sessionID: string, show: (lines: string[]) => void): () => void {
  let timer: NodeJS.Timeout | undefined
  const { ask, subscriptions } = feed(sessionID, show, () => {
    timer ??= setTimeout(refresh, REFRESH_MS)
  })

  function refresh(): void {
    timer = undefined
    ask().catch(() => show(NO_ANSWER))
  }

  show(NO_ANSWER)
  refresh()
  return () => {
    clearTimeout(timer)
    for (const unsubscribe of subscriptions) unsubscribe()
  }
}

export function drawSidebar(toolkit: Toolkit, feed: Feed, sessionID: () => string): object {
  const { createSignal, createEffect, onCleanup, node, title, colours } = toolkit
  const [lines, setLines] = createSignal(NO_ANSWER)
  createEffect(() => onCleanup(watch(feed, sessionID(), setLines)))
  const figures = node(
    "text",
    () => ({ fg: colours().muted }),
    () => lines().join("\n"),
  )
  return node("box", () => ({}), title(), figures)
}
