// The driver for OpenCode 1.x (`opencode-ai`).
import { systemOf } from "../../provider/traffic.ts"
import type { Driver, HostEvent } from "../driver.ts"
import { writeFiles } from "../sandbox.ts"
import { hostProject } from "./project.ts"
import { serve } from "./server.ts"

const filePath = { path: "filePath" }

export const v1: Driver = {
  name: "v1",

  tools: {
    read: { name: "read", renames: filePath },
    write: { name: "write", renames: filePath },
    edit: { name: "edit", renames: filePath },
    patch: { name: "apply_patch" },
    shell: { name: "bash" },
    grep: { name: "grep" },
    glob: { name: "glob" },
    task: { name: "task", renames: { agent: "subagent_type" } },
    todos: { name: "todowrite" },
    skill: { name: "skill" },
  },

  // Nothing on the wire names the agent, so its prompt has to tell.
  kindOf(prompt) {
    if (prompt.tools.length > 0) return "step"
    const opening = systemOf(prompt).slice(0, 200)
    if (/title generator/i.test(opening)) return "title"
    return /summariz/i.test(opening) ? "compaction" : "step"
  },

  // The host installs its plugin package into the directory unless the lock file already lists it.
  prepareConfigDirectory(directory) {
    const lock = { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }
    writeFiles(directory, { "node_modules/.keep": "", "package-lock.json": JSON.stringify(lock) })
  },

  async start(sandbox) {
    const received = new Map<string, HostEvent[]>()
    const onEvent = (directory: string, event: HostEvent): unknown => received.get(directory)?.push(event)
    let server = await serve(sandbox, onEvent)
    let earlierLog = ""
    const url = (): string => server.url
    return {
      url,
      log: () => earlierLog + server.output().stderr,
      project(directory) {
        const events: HostEvent[] = []
        received.set(directory, events)
        return hostProject(directory, { url, sandbox, received: events })
      },
      async restart(signal = "SIGTERM") {
        earlierLog += (await server.stop(signal)).stderr
        server = await serve(sandbox, onEvent)
      },
      async stop() {
        await server.stop()
      },
    }
  },
}
