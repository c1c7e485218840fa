// One scenario: a fresh git repository with its own configuration, provider and prompt cache.
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { MODELS, type Model } from "../provider/models.ts"
import { type Provider, type ProviderOptions, startProvider } from "../provider/provider.ts"
import type { ToolCall } from "../provider/reply.ts"
import type { BuiltInTool } from "./calls.ts"
import { hostConfig } from "./config.ts"
import type { Driver, Host, HostProject } from "./driver.ts"
import { type Files, freshDirectory, type Sandbox, writeFiles } from "./sandbox.ts"
import { attachSession, type Session } from "./session.ts"

export interface ProjectOptions {
  /** A spec as in opencode.json, such as `CHECKOUT`. Without one, the host runs bare. */
  plugin?: string
  pluginOptions?: object
  /** `.opencode/dcp.jsonc`. A string is written as it is. */
  dcp?: object | string
  /** More of opencode.json. Each top-level key replaces the rig's, except that `plugin` adds to it. */
  config?: { plugin?: unknown[]; [key: string]: unknown }
  files?: Files
  /** The default model, `MODELS.claude` unless given. */
  model?: Model
  /** Models that a prompt can switch to. */
  otherModels?: Model[]
  tolerate?: ProviderOptions["tolerate"]
}

export interface Project extends Omit<HostProject, "createSession" | "session" | "import"> {
  directory: string
  provider: Provider
  /** A new session. It has a title, which spares the title request, unless `untitled` is set. */
  session(options?: { untitled?: boolean; parentId?: string }): Promise<Session>
  /** A session that already exists, such as one made by `run`. */
  attach(id: string): Session
  /** After `Rig.upgrade`, the session as the new host has it. */
  carriedOver(session: Session): Session
  import(exported: string): Promise<Session>
  write(files: Files): void
  /** Replaces top-level keys of opencode.json, and reloads the project. */
  reconfigure(config: object): Promise<void>
  /** Throws if the provider refused a request and nothing has reported it yet. */
  close(): Promise<void>
}

export async function openProject(
  rig: { driver: Driver; host: Host; sandbox: Sandbox },
  options: ProjectOptions,
): Promise<Project> {
  const { sandbox } = rig
  const { model = MODELS.claude, otherModels = [], plugin, pluginOptions, dcp, config = {} } = options
  const provider = await startProvider({
    models: [model, ...otherModels],
    tolerate: options.tolerate,
    kindOf: (prompt) => rig.driver.kindOf(prompt),
    translateCall: (call) => translateCall(call, rig.driver),
  })
  const directory = createRepository(sandbox)
  const ours = plugin ? [pluginOptions ? [plugin, pluginOptions] : plugin] : []
  const opencodeJson = {
    ...hostConfig([model, ...otherModels], provider.url),
    ...config,
    plugin: [...ours, ...(config.plugin ?? [])],
  }
  rig.driver.prepareConfigDirectory(join(directory, ".opencode"))
  writeFiles(directory, {
    ".opencode/opencode.json": JSON.stringify(opencodeJson, null, 2),
    ...(dcp === undefined ? {} : { ".opencode/dcp.jsonc": typeof dcp === "string" ? dcp : JSON.stringify(dcp) }),
    ...options.files,
  })

  let host = rig.host.project(directory)
  const attach = (id: string): Session => attachSession(id, { host, provider, model })
  return {
    ...host,
    directory,
    provider,
    attach,
    carriedOver({ id }) {
      host = rig.host.project(directory)
      return attach(id)
    },
    session: async ({ untitled, parentId } = {}) =>
      attach(await host.createSession({ title: untitled ? undefined : "Scenario", parentId })),
    import: async (exported) => attach(await host.import(exported)),
    run: (message, runOptions) => host.run(message, runOptions).finally(provider.assertNoRefusals),
    write: (files) => writeFiles(directory, files),
    reconfigure(changes) {
      writeFiles(directory, { ".opencode/opencode.json": JSON.stringify({ ...opencodeJson, ...changes }) })
      return host.unload()
    },
    async close() {
      await host.unload().finally(provider.close)
      provider.assertNoRefusals()
    },
  }
}

/** The host tells projects apart by their first commit, so each gets a different one. */
function createRepository(sandbox: Sandbox): string {
  const directory = freshDirectory(join(sandbox.root, "project-"))
  const git = (...args: string[]): unknown =>
    execFileSync("git", args, { cwd: directory, env: sandbox.env, stdio: "pipe" })
  git("init", "--initial-branch=main")
  git("-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "--allow-empty", "-m", directory)
  return directory
}

export function translateCall(call: ToolCall, driver: Driver): ToolCall {
  if (!call.builtIn) return call
  const { name, renames = {} } = driver.tools[call.name as BuiltInTool]
  const input = Object.entries(call.input).map(([key, value]) => [renames[key] ?? key, value])
  return { id: call.id, name, input: Object.fromEntries(input) }
}
