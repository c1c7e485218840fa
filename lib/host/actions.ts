// Says what a call of one of OpenCode's tools did. One history can hold the tools of both host versions.

import { valueText } from "../transcript/args.ts"
import { lineNumberOf } from "../transcript/file-text.ts"
import type { Action, Args, ToolCall } from "../transcript/message.ts"
import { type OtherTools, secondName } from "../transcript/tool-names.ts"
import { findAttachedRules } from "./attached-rules.ts"
import { readFound, readShellNotes } from "./results.ts"
import { purposeOf } from "./tool-purpose.ts"

const KINDS = new Map<string, Action["kind"]>(
  Object.entries({
    read: ["read"],
    write: ["write"],
    edit: ["edit", "multiedit", "apply_patch", "patch"],
    shell: ["bash", "shell"],
    list: ["grep", "glob", "list"],
    todo: ["todowrite"],
    keep: [
      "skill",
      "task",
      "subagent",
      "spawn_agent",
      secondName("spawn_agent"),
      "question",
      "plan_enter",
      "plan_exit",
    ],
    // The last two are what DCP 1.x and 2.x called it.
    summary: ["compress", secondName("compress"), "extract", "distill"],
    recall: ["recall", secondName("recall")],
  }).flatMap(([kind, tools]) => tools.map((tool) => [tool, kind as Action["kind"]] as const)),
)

const PATCHED_FILE = /^\*\*\* (Add File|Update File|Delete File|Move to): *(\S.*)$/gm

function pathsIn({ filePath, path, patchText }: Args): string[] {
  if (typeof patchText === "string") return [...patchText.matchAll(PATCHED_FILE)].map(([, , file = ""]) => file.trim())
  const file = filePath ?? path
  return typeof file === "string" ? [file] : []
}

/** No file system takes a longer path, and globs are matched against paths at every request. */
const PATH_CHARS = 4096

function fileRemovalsIn({ patchText }: Args): Action["fileRemovals"] {
  if (typeof patchText !== "string") return undefined
  const verbs = [...patchText.matchAll(PATCHED_FILE)].map(([, verb]) => verb)
  return verbs.map((verb, at) =>
    verb === "Delete File" ? "deleted" : verbs[at + 1] === "Move to" ? "moved" : undefined,
  )
}

function runOf({ args, result, exitCode }: ToolCall): Action["run"] {
  const { outputChars, ending } = readShellNotes(result)
  const folder = typeof args.workdir === "string" && args.workdir.length <= PATH_CHARS ? args.workdir : undefined
  if (exitCode !== undefined) return { folder, outputChars }
  return { folder, outputChars, ending: ending ?? (args.background === true ? "started in the background" : undefined) }
}

const PRINTED_FILE =
  /(?:^|[;&] *)(?:cat|Get-Content|sed -n \S{1,40}|head(?: -\w+(?: \d+)?)?) +["']?([^\s"'|;&<>-][^\s"'|;&<>]*)/g

/** Some models read files through the shell. */
const filesPrinted = ({ command }: Args): string[] =>
  [...valueText(command).slice(0, 1000).matchAll(PRINTED_FILE)].map(([, file = ""]) => file)

const DIRECTORY = /^(?:<path>.*<\/path>\n<type>directory<|Read directory )/
const LONG_LINE_CHARS = 2000

/** The lines that a read shows in full, from its text: the metadata is wrong once the size cap is hit. */
function linesShown(output: string): Action["lines"] {
  const lines = output.split("\n")
  const first = lines.findIndex((line) => lineNumberOf(line) !== undefined)
  // The host shortens long lines without marking the read as partial.
  if (first < 0 || lines.some((line) => line.length > LONG_LINE_CHARS)) return undefined
  const from = lineNumberOf(lines[first] as string) as number
  // A blank line, a closing tag or a notice follows the last line.
  const end = lines.findIndex((line, at) => at > first && !/^\d/.test(line))
  const footer = end < 0 ? "" : lines.slice(end, end + 2).join("")
  const ended = output.startsWith("Read file ")
    ? !footer.includes("[Output truncated")
    : footer.startsWith("(End of file")
  return { from, to: ended ? Number.POSITIVE_INFINITY : from + (end < 0 ? lines.length : end) - first - 1 }
}

const RENAMED = [
  ["bash", "shell"],
  ["apply_patch", "patch"],
  ["task", "subagent"],
]

/** A script writes an MCP tool as `server.tool`, where a direct call has `server_tool`. */
const namesOf = (tool: string): string[] =>
  RENAMED.find((names) => names.includes(tool)) ?? [tool, tool.replaceAll(".", "_")]

const pathsOf = (tool: string, args: Args): string[] =>
  KINDS.get(tool) === "shell" ? filesPrinted(args) : pathsIn(args).filter((path) => path.length <= PATH_CHARS)

const MAIN_ARGS = ["command", "content", "newString", "patchText"]

/** What a pruner's tool takes. A summary stays one even after another plugin has taken the name of its tool. */
const SUMMARY_ARGS = ["summary", "topic", "distillation"]

function kindOf({ tool, args }: Pick<ToolCall, "tool" | "args">, otherTools: OtherTools): Action["kind"] {
  const kind = KINDS.get(tool) ?? "other"
  const mayBeOurs = kind === "recall" || (kind === "summary" && !SUMMARY_ARGS.some((name) => name in args))
  return mayBeOurs && otherTools.has(tool) ? "other" : kind
}

function actionOf(call: ToolCall, otherTools: OtherTools): Action {
  const { tool, result, status, inner = [] } = call
  const purposes = [call, ...inner].map((made) =>
    kindOf(made, otherTools) === "other"
      ? purposeOf(made, otherTools.get(made.tool.replaceAll(".", "_")) ?? "")
      : undefined,
  )
  const kept = call.byProvider || purposes.includes("report") || inner.some((made) => KINDS.get(made.tool) === "keep")
  const kind = kept ? "keep" : kindOf(call, otherTools)
  const aliases = [...new Set([call, ...inner].flatMap((made) => namesOf(made.tool)))].filter((name) => name !== tool)
  const paths = [call, ...inner].flatMap((made) => pathsOf(made.tool, made.args))
  if (kind === "other" && purposes.includes("memory")) return { kind, aliases, paths, lasting: "memory" }
  if (kind === "list" || (kind === "read" && DIRECTORY.test(result))) {
    return { kind: "list", paths, found: status === "done" ? readFound(result) : undefined }
  }
  const mainArg = MAIN_ARGS.find((name) => name in call.args)
  if (kind === "shell") return { kind, aliases, paths, mainArg, run: runOf(call) }
  if (kind !== "read") {
    const replacedArg = "oldString" in call.args ? "oldString" : undefined
    const isPatch = mainArg === "patchText"
    return { kind, aliases, paths, mainArg, isPatch, replacedArg, fileRemovals: fileRemovalsIn(call.args) }
  }
  if (status !== "done") return { kind, paths }
  return { kind, paths, lines: linesShown(result) }
}

export function describeCall(call: ToolCall, otherTools: OtherTools = new Map()): Action {
  const action = actionOf(call, otherTools)
  // What was recalled only repeats a rule that has stayed.
  return action.kind === "recall"
    ? action
    : { ...action, attachedRules: findAttachedRules(call.result, action.kind === "read") }
}

/** The text that a call is about to put into a file. Empty for a call that writes none. */
export function writtenText(tool: string, args: Args): string {
  const kind = KINDS.get(tool)
  if (kind !== "write" && kind !== "edit") return ""
  const { content, newString, patchText, edits } = args
  const added = typeof patchText === "string" ? patchText.split("\n").filter((line) => line.startsWith("+")) : []
  const nested = Array.isArray(edits) ? edits.map((edit: Args | null) => edit?.newString) : []
  return [content, newString, ...added, ...nested].filter((text) => typeof text === "string").join("\n")
}

/** The command that a call is about to run. Empty for a call that runs none. */
export const shellCommand = (tool: string, { command }: Args): string =>
  KINDS.get(tool) === "shell" ? valueText(command) : ""

/** A refusal or dismissal in the user's own words arrives as a call's error. */
export const quotesUser = (error: string): boolean =>
  /^(?:Error: )?The user (?:rejected|dismissed|declined)/.test(error)
