// Which of our tools a project's settings register, and what they add to a request.

import type { Settings } from "../config/schema.ts"
import { compressTool } from "./compress.ts"
import { recallTool } from "./recall.ts"
import { definitionTokens, type Tool } from "./tool.ts"

/** Whether the plugin is off for every agent. It then does not start at all. */
export const isSwitchedOff = ({ enabled, agents }: Settings): boolean =>
  !enabled && !Object.values(agents).some((agent) => agent.enabled)

export function builtInTools(settings: Settings): Tool[] {
  if (isSwitchedOff(settings)) return []
  return settings.compress.permission === "deny" ? [recallTool] : [recallTool, compressTool]
}

export const tokensByTool = (tools: readonly Tool[]): Record<string, number> =>
  Object.fromEntries(tools.map((tool) => [tool.name, definitionTokens(tool)]))
