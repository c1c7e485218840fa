// One session of a project: the host's side of it joined to the provider's.
import type { Model } from "../provider/models.ts"
import type { Provider } from "../provider/provider.ts"
import type { Script } from "../provider/scripts.ts"
import type { Recorded, RequestKind } from "../provider/traffic.ts"
import { modelRef } from "./config.ts"
import type { Attachment, CommandAnswer, HostProject, HostSession, StoredCall, StoredMessage } from "./driver.ts"

interface PromptOptions {
  agent?: string
  /** One of the project's models. */
  model?: Model
  attachments?: Attachment[]
}

export interface Session extends Omit<HostSession, "prompt" | "command" | "fork" | "compact" | "childIds"> {
  id: string
  /** Plays one turn. Without a script, the session's last one goes on. Throws if the provider refused a request. */
  prompt(text: string, script?: Script, options?: PromptOptions): Promise<StoredMessage>
  /** Takes the line as typed, such as `/dcp stats`. */
  command(line: string): Promise<CommandAnswer>
  script(script: Script, kind?: RequestKind): void
  /** Each child plays the script from its start. */
  scriptChildren(script: Script): void
  requests(kind?: RequestKind): Recorded[]
  /** The newest step request. Throws if there is none. */
  lastRequest(): Recorded
  /** Every stored tool call, in order. */
  calls(): Promise<StoredCall[]>
  fork(beforeMessageId?: string): Promise<Session>
  compact(model?: Model): Promise<void>
  children(): Promise<Session[]>
}

export function attachSession(id: string, project: { host: HostProject; provider: Provider; model: Model }): Session {
  const { provider } = project
  const { childIds, ...host } = project.host.session(id)
  const checked = <Result>(work: Promise<Result>): Promise<Result> => work.finally(provider.assertNoRefusals)
  const requests = (kind: RequestKind = "step"): Recorded[] =>
    provider.requests.filter((request) => request.sessionId === id && request.kind === kind)
  return {
    ...host,
    id,
    requests,
    prompt(text, script, { model, ...options } = {}) {
      if (script) provider.script({ sessionId: id }, script)
      return checked(host.prompt(text, { ...options, model: model && modelRef(model) }))
    },
    command(line) {
      const [, name = "", args = ""] = /^\/?(\S*) ?(.*)$/s.exec(line) ?? []
      return checked(host.command(name, args))
    },
    script: (script, kind) => provider.script({ sessionId: id, kind }, script),
    scriptChildren: (script) => provider.script({ parentId: id }, script),
    lastRequest() {
      const last = requests().at(-1)
      if (!last) throw new Error(`Session ${id} has sent no request`)
      return last
    },
    calls: async () => (await host.messages()).flatMap((message) => message.calls),
    fork: async (beforeMessageId) => attachSession(await host.fork(beforeMessageId), project),
    compact: (model = project.model) => checked(host.compact(modelRef(model))),
    children: async () => (await childIds()).map((child) => attachSession(child, project)),
  }
}
