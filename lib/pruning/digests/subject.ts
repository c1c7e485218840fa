// Says in a few words what a call was aimed at. What is too long is left out whole, never cut short, because the
// start of a secret is no longer recognised by a plugin that masks it.

import { isPrintable, oneLine } from "../../common/escape.ts"
import { POLICY } from "../../policy.ts"
import { valueText } from "../../transcript/args.ts"
import { isWholeFile, WHOLE_FILE } from "../../transcript/file-text.ts"
import { type Call, isFileCall, mainArgOf } from "../../transcript/transcript.ts"
import { quote } from "./lines.ts"

/** Characters past which a text is not taken apart, since that is done for every request. */
const SCANNED_CHARS = 4000

/** The text with the paths inside `directory` made relative to it. */
function withRelativePaths(text: string, directory: string): string {
  const [first = "", ...rest] = directory.length > 1 && text.length <= SCANNED_CHARS ? text.split(directory) : [text]
  return rest.reduce((before, after) => {
    if (!/^$|[\s"'=(]/.test(before.slice(-1))) return before + directory + after
    if (/^[/\\][^\s"']/.test(after)) return before + after.slice(1)
    return before + (/^(?:[/\\\s"';)]|$)/.test(after) ? "." : directory) + after
  }, first)
}

/** A command's paths are relative to the project only for as long as it runs there. */
function relativeCommand(call: Call): string {
  const command = mainArgOf(call).trim()
  const { directory } = call.step.message
  if (call.facts.run?.folder || !command.includes(directory)) return command
  const relative = (text: string): string => withRelativePaths(text, directory)
  const rest = command.replace(/^cd (?:"[^"]*"|\S+) && /, (cd) => (/^cd "?\.\/?"? /.test(relative(cd)) ? "" : cd))
  const leaves = /\b(?:cd|pushd|Set-Location) +(?:"[^"]*"|\S+)|\b(?:ssh|docker|ln) /.exec(rest)
  const end = leaves ? leaves.index + leaves[0].length : rest.length
  return relative(rest.slice(0, end)) + rest.slice(end)
}

/** Some set-ups start every command with the same long list of variables. */
const PREAMBLE = /^export (?:\w+=[^\s;]* ){3,}\w+=[^\s;]*; /
/** One command of a list, with the operator after it. Quoted text is passed over. */
const LISTED_COMMAND = /(?:"[^"]*"|'[^']*'|[^"'])+?(?: && | \|\| |; |$)|.+/gy
const PROGRAM = /^(?:[\w./-]{1,40} (?:[a-z][a-z-]{1,20} )?)?/

const hasOpenQuote = (text: string): boolean => /["']/.test(text.replace(/"[^"]*"|'[^']*'/g, ""))

/** The commands of a long line that fit whole. Of the others, only the program. */
function shortenLine(line: string): string {
  let shown = ""
  for (const command of line.length > SCANNED_CHARS ? [line] : (line.match(LISTED_COMMAND) ?? [])) {
    if (shown.length > POLICY.digest.commandChars) return `${shown}…`
    const fits = shown.length + command.length <= POLICY.digest.commandChars
    shown +=
      fits && !hasOpenQuote(command)
        ? command
        : `${PROGRAM.exec(command)?.[0]}…${/(?: &&| \|\||;) $/.exec(command)?.[0] ?? ""}`
  }
  return shown
}

/** Whether a line opens a here-document or a quoted text. That could hold a secret, so no part of it is shown alone. */
const opensText = (line: string): boolean => line.includes("<<") || hasOpenQuote(line)

/** The line with anything unprintable spelt out, and set apart from a word that follows. */
const escapeUnprintable = (line: string): string =>
  isPrintable(line)
    ? line
    : line.replace(/[^\t -~](?=(\w?))/gu, (char, next) => (isPrintable(char) ? char : oneLine(char) + (next && " ")))

function commandOf(call: Call): string {
  const { commandChars } = POLICY.digest
  const command = relativeCommand(call).replace(PREAMBLE, "… ")
  const isLong = command.length > commandChars
  const [first = "", ...rest] = command.split(/[\r\n]+/, commandChars).filter((line) => line.trim() !== "")
  if (first.length > commandChars || (isLong && hasOpenQuote(first))) {
    const start = escapeUnprintable(shortenLine(first))
    return rest.length === 0 || start.endsWith("…") ? start : `${start} …`
  }
  let [shown, last] = [escapeUnprintable(first), first]
  for (const line of rest) {
    if (isLong && (shown.length + line.length > commandChars || opensText(last))) return `${shown} …`
    shown += quote(escapeUnprintable(line))
    last = line
  }
  return shown
}

/** The arguments that are short enough, without their names. */
function argumentsOf({ raw, step }: Call): string {
  let left: number = POLICY.digest.subjectChars
  const shown = Object.entries(raw.args).flatMap(([name, value]) => {
    const text = withRelativePaths(valueText(value), step.message.directory)
    if (text === "" || (name === "path" && text === ".")) return []
    if (text.length > left || !isPrintable(text)) return "…"
    left -= text.length
    return text
  })
  return shown.filter((text, at) => text !== "…" || shown[at - 1] !== "…").join(" ")
}

/** The files that a call read or changed, with those that it deleted or moved marked as such. */
export function fileLabels({ facts, raw }: Call): string[] {
  const fileRemovals = raw.status === "done" ? facts.fileRemovals : undefined
  return facts.files.flatMap(({ label }, at) => {
    if (fileRemovals?.[at - 1] === "moved") return []
    const to = fileRemovals?.[at] === "moved" ? ` to ${facts.files[at + 1]?.label}` : ""
    return oneLine(fileRemovals?.[at] ? `${label} (${fileRemovals[at]}${to})` : label)
  })
}

/** What a call was aimed at: its files, its command or its other arguments. A command can take several lines. */
export function subjectOf(call: Call): string {
  const { facts } = call
  if (facts.kind === "todo") return ""
  if (facts.kind === "shell")
    return `\`${commandOf(call)}\`${facts.run?.folder ? ` in ${oneLine(facts.run.folder)}` : ""}`
  if (!isFileCall(call)) return argumentsOf(call)
  const lines = facts.lines ?? WHOLE_FILE
  const range = isWholeFile(lines) ? "" : `:${lines.from}-${Number.isFinite(lines.to) ? lines.to : "end"}`
  return fileLabels(call).join(", ") + range
}
