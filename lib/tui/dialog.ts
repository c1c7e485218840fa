// Draws a command's answer in a dialog that scrolls, and tells when a command is being typed.

import type { Key, Toolkit } from "./toolkit.ts"

type ScrollBox = { handleKeyPress(key: Key): boolean }

/** The host opens a dialog a quarter of the way down the screen. The title and the margins take the other rows. */
const rowsFor = (screenRows: number): number => Math.max(3, Math.floor(screenRows * 0.75) - 5)

/** The arrow, page, Home and End keys and the mouse wheel scroll it. The host closes it on Escape. */
export function drawDialog(toolkit: Toolkit, text: string): object {
  const { node, title, colours, onKey, onCleanup, useTerminalDimensions } = toolkit
  const screen = useTerminalDimensions()
  const body = node("text", () => ({ fg: colours().text }), text)
  const scrolling = node(
    "scrollbox",
    () => ({ maxHeight: rowsFor(screen().height), contentOptions: { minHeight: 0 } }),
    body,
  )
  // Left to the host, these keys would scroll the chat behind the dialog and close it.
  const stopListening = onKey((key) => {
    if (!(scrolling as ScrollBox).handleKeyPress(key)) return
    key.preventDefault()
    key.stopPropagation()
  })
  onCleanup(stopListening)
  const hint = node("text", () => ({ fg: colours().muted }), "↑↓ scroll  esc close")
  const heading = node("box", () => ({ flexDirection: "row", justifyContent: "space-between" }), title(), hint)
  return node("box", () => ({ paddingLeft: 2, paddingRight: 2, paddingBottom: 1, gap: 1 }), heading, scrolling)
}

/** Calls `typing` at the keys that start and send a command. Returns what ends that. */
export const watchTyping = ({ onKey }: Toolkit, typing: () => Promise<unknown>): (() => void) =>
  onKey(({ name }) => {
    if (name === "/" || name === "return") typing().catch(() => undefined)
  })
