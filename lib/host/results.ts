// Reads what OpenCode's own tools say in their results, in the layouts of both host versions.

import type { Ending, Found } from "../transcript/message.ts"

/** What the host appends to a command's output. */
const SHELL_NOTES =
  /(?:^|\n)(?:<(?:bash|shell)_metadata>\n[^<]*<\/\w+>|Command exceeded timeout of .*(?:\nTimed out .*)?|Timed out before completion|Killed by SIG\w+|Exited with code \d+)\s*$/
const NOTES_CHARS = 600

const ENDINGS: [RegExp, Ending][] = [
  [/timeout|Timed out/, "timed out"],
  [/aborted/, "aborted"],
  [/Killed by/, "killed"],
]

/** Where a command's own output ends, and what stopped the command if it did not end by itself. */
export function readShellNotes(result: string): { outputChars: number; ending?: Ending } {
  const notes = SHELL_NOTES.exec(result.slice(-NOTES_CHARS))?.[0] ?? ""
  return { outputChars: result.length - notes.length, ending: ENDINGS.find(([sign]) => sign.test(notes))?.[1] }
}

const MATCH = /^ +(?:Line )?\d+:/
/** Counts, tags and notices. */
const FRAME =
  /^(?:Found \d+ match|No (?:files|matches) found|Read directory |<\/?(?:path|type|entries)>|[([][^ ]* .*[)\]]$)/
const PARTIAL = /^[([].*(?:truncated|[Ss]howing)/

const NOTHING = /^No (?:files|matches) found|^\(0 entries\)/m

/** The files that a search or a listing names. Undefined for a layout that is not the host's. */
export function readFound(result: string): Found | undefined {
  const found: Found = { files: [], matches: 0, partial: false }
  if (result.search(NOTHING) === 0) return found
  for (const { 0: line, index: at } of result.matchAll(/[^\r\n]+/g)) {
    const file = found.files.at(-1)
    if (file && MATCH.test(line)) {
      file.matches++
      found.matches++
    } else if (FRAME.test(line)) found.partial ||= PARTIAL.test(line)
    else found.files.push({ at, matches: 0 })
  }
  // Other plugins add notes after a blank line.
  const end = result.indexOf("\n\n", found.files[0]?.at)
  found.files = found.files.filter(({ at, matches }) => (found.matches > 0 ? matches > 0 : end < 0 || at < end))
  return found.files.length > 0 || NOTHING.test(result) ? found : undefined
}
