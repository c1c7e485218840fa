// Recognises the tools of other plugins and MCP servers whose results must last: an agent's report, and a memory.
// The evidence is the words of the tool's name, the opening of its description, its arguments and its result's shape.

import type { ToolCall } from "../transcript/message.ts"

/** `getAgentOutput` and `get_agent-output` both give " get agent output ". */
export const spacedWords = (name: string): string =>
  ` ${name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase()} `

/** A description says first what its tool is for. Later sentences mention other tools. */
const openingOf = (description: string): string =>
  description
    .trim()
    .slice(0, 200)
    .split(/\.\s|\n/, 1)[0] ?? ""

/** Enough of a result to show its shape. */
const HEAD_CHARS = 300

const REPORT = {
  name: / (?:(?:sub)?agent|background|bg|task|delegation) (?:get )?(?:output|result|report|response|read|wait)s? $| (?:run|call|spawn|ask|wait|invoke|read|dispatch|delegate) (?:\w+ )?(?:sub)?agents? $| (?:subagent|delegate(?: task)?) $/,
  description:
    /\b(?:result|output|report|answer|findings)s?\b.*\b(?:agent|sub-?agent|delegation|delegated|background task)|\bbackground task.*\b(?:result|report)|^(?:launch|spawn|run|start|ask|consult|delegate)\w*\b.{0,40}\b(?:sub-?)?agents?\b/i,
  result: /^(?:<task[ _]|(?:# )?Task Result\b)/,
  /** What runs in the background may as well be a command, whose output is as bulky as any other. */
  unless: /\b(?:shell|bash|commands?|process(?:es)?|terminal|pty|stdout|logs?|ci)\b/i,
}

const MEMORY = {
  name: /memor(?:y|ies)| (?:mem0?|memsearch|\w+mem|remember|recall|mnemo|engram) /,
  description:
    /\bmemor(?:y|ies)\b(?<!in-memory)|\bremember|\b(?:facts?|decisions?|notes?|preferences?|knowledge|lessons?|learn\w+)\b.*\b(?:earlier|past|previous|prior|across|between|future) (?:sessions|conversations)/i,
  result: /^(?:<memor(?:y|ies)\b|\{\s*"memories"|\{\s*"entities"[^\]]*"observations")/,
  /** Words that show a computer's memory to be meant. */
  unless:
    /\b(?:heap|memory (?:usage|profil\w+)|profile memory|profiler|leaks?|dump|address|ram|cpu|bytes|allocat\w+|debugger)\b/i,
}

function matches(signs: typeof MEMORY, tool: string, description: string, result: string): boolean {
  if (signs.result.test(result.slice(0, HEAD_CHARS))) return true
  const [words, opening] = [spacedWords(tool), openingOf(description)]
  return (signs.name.test(words) || signs.description.test(opening)) && !signs.unless.test(words + opening)
}

/** `description` is empty where the host does not show it. */
export function purposeOf(
  { tool, args, result = "" }: Pick<ToolCall, "tool" | "args"> & { result?: string },
  description: string,
): "report" | "memory" | undefined {
  const briefsAgent = "prompt" in args && ("subagent_type" in args || "agent" in args)
  if (briefsAgent || matches(REPORT, tool, description, result)) return "report"
  return matches(MEMORY, tool, description, result) ? "memory" : undefined
}
