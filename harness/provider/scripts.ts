// Finds the reply to a request among the scripts that a test has set.
import type { Reply } from "./reply.ts"
import type { Recorded, RequestKind } from "./traffic.ts"

type Scripted = Reply | undefined

/**
 * Replies in order, or a function of the request and of how many this script has answered in that session.
 * When a script has nothing to say, the model gives a short closing answer.
 */
export type Script =
  | (Reply | ((request: Recorded) => Scripted | Promise<Scripted>))[]
  | ((request: Recorded, step: number) => Scripted | Promise<Scripted>)

/** With neither id, the script serves every session that has none of its own. The kind defaults to `step`. */
export interface Route {
  sessionId?: string
  parentId?: string
  kind?: RequestKind
}

export interface Scripts {
  set(route: Route, script: Script): void
  replyTo(request: Recorded): Promise<Reply>
}

const UNSCRIPTED: Record<RequestKind, Reply> = {
  step: { text: "Done." },
  title: { text: "A scripted session" },
  compaction: { text: "## Work State\nSummary of the work so far." },
}

const keyOf = ({ kind = "step", sessionId, parentId }: Route): string => [kind, sessionId, parentId].join("/")

export function createScripts(): Scripts {
  const routes = new Map<string, { script: Script; steps: Map<string, number> }>()
  return {
    set(route, script) {
      routes.set(keyOf(route), { script, steps: new Map() })
    },
    async replyTo(request) {
      const { kind, sessionId, parentId } = request
      const route = [{ kind, sessionId }, { kind, parentId }, { kind }]
        .map((each) => routes.get(keyOf(each)))
        .find(Boolean)
      if (!route) return UNSCRIPTED[kind]
      const step = route.steps.get(sessionId) ?? 0
      route.steps.set(sessionId, step + 1)
      const entry = Array.isArray(route.script) ? route.script[step] : route.script
      return (typeof entry === "function" ? await entry(request, step) : entry) ?? UNSCRIPTED[kind]
    },
  }
}
