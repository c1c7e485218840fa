// Delegation as an optional feature: `spawn_agent`, `/dcp agents` and the children in the sidebar.
// Nothing outside this folder imports it but index.ts, and pruning does not depend on it.

import type { CreateExtension } from "../host/start.ts"
import { createDelegation } from "./delegation.ts"
import { NEEDS_APPROVAL, SPAWN_NAMES } from "./plan-child.ts"
import type { DelegationHost } from "./port.ts"
import { childReports } from "./reports.ts"
import { spawnTool } from "./spawn-tool.ts"

export const delegationOn =
  (host: DelegationHost): CreateExtension =>
  ({ subagents: settings }, log, otherTools) => {
    const delegation = createDelegation({ host, settings, log, otherTools })
    const asks = settings.spawn && settings.validation !== "auto"
    return {
      ...childReports(delegation),
      tools: settings.spawn ? [spawnTool(delegation, settings)] : [],
      askingRules: asks
        ? SPAWN_NAMES.map((permission) => ({ permission, pattern: NEEDS_APPROVAL, action: "ask" }))
        : [],
    }
  }
