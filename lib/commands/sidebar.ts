// What the sidebar shows of a session.

import { bar, formatShare, formatTokens } from "../common/format.ts"
import type { CommandContext } from "./command.ts"
import { formatSaving, problemsOf, type Status, statusOf } from "./status.ts"
import { briefSubAgentLines } from "./sub-agents.ts"

const BAR_WIDTH = 16

function statusLines({ size, usable, cut, waiting, paused, costs }: Status): string[] {
  return [
    usable > 0
      ? `${bar(size, usable, BAR_WIDTH)} ${formatShare(size, usable)} to compaction`
      : `${formatTokens(size)} in context`,
    `${formatTokens(cut)} cut, ${paused ? "paused" : `${formatTokens(waiting.tokens)} waiting`}`,
    `${formatSaving(costs)} net saved`,
  ]
}

export async function sidebarLines(
  { engine, extension }: Pick<CommandContext, "engine" | "extension">,
  sessionID: string,
): Promise<string[]> {
  const [own, subAgents, added] = await Promise.all([
    engine.withView(sessionID, (view) => (view.leftAlone ? ["A sub-agent: not pruned"] : statusLines(statusOf(view)))),
    briefSubAgentLines({ engine, extension }, sessionID),
    extension.sidebarLines(sessionID),
  ])
  return [...(problemsOf(engine, sessionID).length > 0 ? ["! Run /dcp doctor"] : []), ...own, ...subAgents, ...added]
}
