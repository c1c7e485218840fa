// The lines that a digest may quote. A line is quoted whole or not at all, and is never escaped or joined to another,
// so that a plugin which masks secrets in results finds them in a digest just as it found them in the original.

import { stripVTControlCharacters } from "node:util"
import { isPrintable } from "../../common/escape.ts"
import { POLICY } from "../../policy.ts"
import { withoutLineNumber } from "../../transcript/file-text.ts"
import type { Call } from "../../transcript/transcript.ts"

export type Line = {
  /** Its offset in the text that it is from. */
  at: number
  /** As a terminal or an editor would show it. */
  text: string
  /** Its number in a file, where that is known. */
  number?: number
}

const LINE_AT = /(?<![^\r\n])[^\r\n]+/y

const shown = (line: string): string => (line.includes("\u001b") ? stripVTControlCharacters(line) : line).trimEnd()

/** The lines of a text that are not blank. */
export function linesOf(text: string): Line[] {
  const lines: Line[] = []
  let at = 0
  // Progress bars end their frames with a carriage return alone.
  for (const line of text.replaceAll("\r", "\n").split("\n")) {
    const visible = shown(line)
    if (visible) lines.push({ at, text: visible })
    at += line.length + 1
  }
  return lines
}

/** Empty where no line starts at the offset, as when another plugin has changed the text since it was chosen. */
export function lineAt(text: string, at: number): string {
  LINE_AT.lastIndex = at
  return shown(LINE_AT.exec(text)?.[0] ?? "")
}

export const isQuotable = (line: string): boolean =>
  line !== "" && line.length <= POLICY.excerpts.lineChars && isPrintable(line)

/** What a digest's own lines start with. */
const OWN_LINE = /^(?:#\d|\[pruned |you (?:said|noted): |\(this call)/

/** A quoted line on a line of its own. It is indented only where it could pass for one of the digest's. */
export const quote = (line: string): string => (OWN_LINE.test(line) ? `\n ${line}` : `\n${line}`)

/** A line of a call's content without what the tool put before it: a read's line number, or a patch's plus sign. */
export function withoutGutter({ facts }: Call, line: string): string {
  if (facts.kind === "read") return withoutLineNumber(line)
  return facts.isPatch ? line.slice(1) : line
}
