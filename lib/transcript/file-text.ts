// The text of a file in a call: the numbered lines that a read shows, and what an edit or a patch adds and removes.

import { valueText } from "./args.ts"
import type { Action } from "./message.ts"
import type { Call } from "./transcript.ts"

/** A read puts `12: ` before each line of the file. The first can share its line with the host's opening tag. */
const LINE_NUMBER = /^(?:<content>)?(\d+)[:|](?: |$)/

/** The number before a line of a read's result. Undefined for a line that is no part of the file. */
export function lineNumberOf(line: string): number | undefined {
  const digits = LINE_NUMBER.exec(line)?.[1]
  return digits === undefined ? undefined : Number(digits)
}

export const withoutLineNumber = (line: string): string => line.replace(LINE_NUMBER, "")

export const WHOLE_FILE = { from: 1, to: Number.POSITIVE_INFINITY }

export const isWholeFile = (lines: Action["lines"]): boolean =>
  lines?.from === WHOLE_FILE.from && lines.to === WHOLE_FILE.to

/** Whether two calls on one file have lines in common. A call that names no lines is taken to cover them all. */
export const linesOverlap = ({ facts: { lines: a } }: Call, { facts: { lines: b } }: Call): boolean =>
  !a || !b || (a.from <= b.to && b.from <= a.to)

/** The text that an edit replaced. Empty for any other call, and for a patch, which marks such lines in its own text. */
export const replacedTextOf = ({ raw, facts }: Call): string =>
  facts.replacedArg === undefined ? "" : valueText(raw.args[facts.replacedArg])
