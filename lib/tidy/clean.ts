// Takes out of a result what carries nothing: a terminal's control codes, padding, and the echo of a todo list.
// It first tells what kind of text a result is, since the text of a file must stay exactly as it is.

import { isDeepStrictEqual } from "node:util"
import { parseJson } from "../common/json.ts"
import { type Call, mainArgOf } from "../transcript/transcript.ts"

/**
 * - `file`: it may quote a file, which the model may want to edit, so no line of it is changed.
 * - `terminal`: what a program printed. Its white space stays, since it might be printing a file after all.
 * - `data`: the answer of a service, in which padding means nothing.
 */
export type TextKind = "file" | "terminal" | "data"

/** A program that prints files, whatever runs it, unless it is only filtering a pipe. Or a script that opens one. */
const PRINTS_FILE =
  /(?:^|[\s;&({"'/]|\|\|)(?<![^|]\|\s{1,8})(?:(?:z|bz|xz)?cat|tac|bat|nl|less|more|type|gc|get-content|select-string|sed|awk|cut|sort|uniq|paste|iconv|head|tail|[efz]?grep|rg|jq|yq|diff|unzip -p|git (?:[^\s|;&]{1,200} ){0,12}(?:show|blame|cat-file|-p|--patch|--stdout|-L\S{0,200}))(?:\s|$)|\b(?:open|read_text|readFile(?:Sync)?)\(/i
const ASKS_SERVICE = /^(?:curl|gh|aws|az|gcloud|kubectl|docker|psql|mysql|sqlite3) [^;&\n]*$/
const NAMES_FILE = /file|path|read|content|source|blob|diff/i

export function textKindOf(call: Call): TextKind {
  const { raw, facts } = call
  if (facts.kind === "shell") {
    const command = mainArgOf(call)
    return PRINTS_FILE.test(command) ? "file" : ASKS_SERVICE.test(command) ? "data" : "terminal"
  }
  if (facts.kind !== "other" || facts.files.length > 0) return "file"
  return [...facts.names, ...Object.keys(raw.args)].some((name) => NAMES_FILE.test(name)) ? "file" : "data"
}

// `stripVTControlCharacters` differs between runtimes and their versions, and a request must repeat byte for byte.
// biome-ignore-start lint/suspicious/noControlCharactersInRegex: They are what it looks for.
const CONTROL_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\(B/g
const CURSOR_MOVE = /\x1b\[[\d;]*[CDGH]/
const CURSOR_BACK = /\x1b\[(?:[01]?G|\d*D)/
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: See above.
const CONTROL_SEQUENCES = new RegExp(`(?:${CONTROL_SEQUENCE.source})+`, "g")

/** A move of the cursor between two visible characters still parts them, or two numbers would read as one. */
function withoutControls(text: string): string {
  if (!CURSOR_MOVE.test(text)) return text.replace(CONTROL_SEQUENCE, "")
  return text.replace(CONTROL_SEQUENCES, (codes: string, at: number) => {
    const joins = text.charAt(at - 1) > " " && text.charAt(at + codes.length) > " " && CURSOR_MOVE.test(codes)
    return joins ? (CURSOR_BACK.test(codes) ? "\r" : " ") : ""
  })
}

/** What stays the same from one frame of a progress line to the next. A single letter is most likely a unit. */
const wordsIn = (frame: string): string => frame.match(/\p{L}[\p{L}\p{N}]+/gu)?.join(" ") ?? ""
const FIELD_SEPARATOR = /\t|[,;]\S|\w\|\w/

/** Whether a frame only shows an earlier state of the next. Bare numbers do so only on a line that `rewinds` first. */
function isRedrawn(frame: string, next: string, rewinds: boolean): boolean {
  if (FIELD_SEPARATOR.test(frame)) return false
  const words = wordsIn(frame)
  if (/\d%/.test(frame)) return wordsIn(next).startsWith(words)
  if (!/[\p{L}\p{N}]/u.test(frame)) return true
  return (words !== "" || rewinds) && words === wordsIn(next)
}

/** A carriage return starts a new frame of a progress line. But it also ends records, and overdraws messages. */
function withoutOldFrames(line: string): string {
  const frames = line.split("\r").filter((frame) => frame.trim() !== "")
  return frames
    .filter((frame, at) => at === frames.length - 1 || !isRedrawn(frame, frames[at + 1] as string, line[0] === "\r"))
    .join("\r")
}

const TABLE_ROW = /^[|│].*[|│]$/
const withoutCellPadding = (line: string): string =>
  TABLE_ROW.test(line) ? line.replace(/ {2,}([|│])?/g, (spaces, bar) => (bar ? ` ${bar}` : spaces)) : line

/** Undefined for anything but an object or a list. */
const parsedJson = (text: string): unknown => (/^\s*[[{]/.test(text) ? parseJson(text) : undefined)

/** A string in JSON holds no line break, so this leaves every value as it was written, large numbers too. */
const onOneLine = (json: string): string =>
  json
    .split("\n")
    .map((line) => line.trim())
    .join("")

/** The lines of a call's result, as they are worth sending. */
export function cleanLines(call: Call): string[] {
  const { raw, facts } = call
  const kind = textKindOf(call)
  if (facts.kind === "todo" && raw.args.todos && isDeepStrictEqual(parsedJson(raw.result), raw.args.todos)) {
    return ["The list is saved as you sent it."]
  }
  if (kind === "file") return raw.result.split("\n")
  const text = withoutControls(raw.result)
  if (kind === "data" && parsedJson(text) !== undefined) return [onOneLine(text)]
  const lines = text.split("\n").map((line) => (line.includes("\r") ? withoutOldFrames(line) : line))
  return kind === "data" ? lines.map(withoutCellPadding) : lines
}
