// Shows a session's sub-agents: `/dcp agents`, and their lines in the sidebar.

import type { Command, CommandExtension } from "../commands/command.ts"
import { formatSaving } from "../commands/status.ts"
import { savingIn, subAgentLines } from "../commands/sub-agents.ts"
import { oneLine } from "../common/escape.ts"
import { atMost, counted, formatDollars, formatTokens, paragraphs, sentence } from "../common/format.ts"
import { sum } from "../common/numbers.ts"
import type { Engine } from "../session/engine.ts"
import type { ChildReport } from "./child-report.ts"
import { isUnderWay } from "./choose.ts"
import type { Delegation } from "./delegation.ts"

const NAME_CHARS = 50
const REASON_CHARS = 200
const SIDEBAR = { children: 5, nameChars: 24 }

function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000)
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m ${seconds % 60}s`
}

function childLines(engine: Engine, child: ChildReport): (string | undefined)[] {
  const { id, name, agent, status, reason, durationMs, tokens, cost, keptOutTokens } = child
  const saving = savingIn(engine, [{ id, cost }])
  const figures = [
    `${formatTokens(tokens.input)} in`,
    `${formatTokens(tokens.output)} out`,
    ...(cost > 0 ? [formatDollars(cost)] : []),
    `${formatTokens(keptOutTokens)} kept out`,
  ]
  return [
    oneLine(name, NAME_CHARS),
    `${oneLine(agent, NAME_CHARS)}, ${status}, ${formatDuration(durationMs)}, ${id}`,
    reason && sentence(oneLine(reason, REASON_CHARS)),
    figures.join(", "),
    saving && `Net saved: ${formatSaving(saving)}`,
  ]
}

function agentsText(engine: Engine, children: readonly ChildReport[], totals: readonly string[]): string {
  if (children.length === 0) return "This session has no sub-agents."
  const keptOut = formatTokens(sum(children.map(({ keptOutTokens }) => keptOutTokens)))
  return paragraphs(
    `${counted(children.length, "sub-agent")} kept ${keptOut} tokens out of this context.`,
    ...children.map((child) => childLines(engine, child)),
    totals,
    children.some(isUnderWay) && "/dcp agents stop <id or name> stops one.",
  )
}

const agentsCommand = (delegation: Delegation): Command => ({
  name: "agents",
  takes: "[stop <id>]",
  summary: "this session's sub-agents",
  async run(invocation) {
    const { engine, sessionID, argument } = invocation
    if (!argument)
      return agentsText(engine, await delegation.children(sessionID), await subAgentLines(invocation, sessionID))
    const [, target] = /^stop\s+(.+)$/is.exec(argument) ?? []
    if (!target) return "/dcp agents lists the sub-agents, and /dcp agents stop <id> stops one."
    return paragraphs(["Stopped:", ...childLines(engine, await delegation.stop(sessionID, target))])
  },
})

export const childReports = (delegation: Delegation): CommandExtension => ({
  commands: [agentsCommand(delegation)],
  subAgents: delegation.descendants,
  async sidebarLines(sessionID) {
    const running = await delegation.underWay(sessionID)
    const lines = running.map(({ name, status }) => `• ${oneLine(name, SIDEBAR.nameChars)} ${status}`)
    return atMost(SIDEBAR.children, lines)
  },
})
