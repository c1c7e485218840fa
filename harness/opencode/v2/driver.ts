// The driver for OpenCode 2.x (`@opencode/cli`).
import { systemOf } from "../../provider/traffic.ts"
import type { Driver } from "../driver.ts"
import { hostProject } from "./project.ts"
import { type ServerEvent, serve } from "./server.ts"

export const v2: Driver = {
  name: "v2",

  tools: {
    read: { name: "read" },
    write: { name: "write" },
    edit: { name: "edit" },
    patch: { name: "patch" },
    shell: { name: "shell" },
    grep: { name: "grep" },
    glob: { name: "glob" },
    task: { name: "subagent" },
    // This host has no such tool, so the call fails.
    todos: { name: "todowrite" },
    skill: { name: "skill", renames: { name: "id" } },
  },

  // A compaction request is an ordinary one, tools included, with an instruction added at its end.
  kindOf(prompt) {
    if (systemOf(prompt).startsWith("You name conversations")) return "title"
    const instruction = /^(You MUST summarize|Update the existing checkpoint|The previous response did not fill in)/m
    const last = prompt.blocks.at(-1)
    return last?.kind === "text" && instruction.test(last.text) ? "compaction" : "step"
  },

  // This host installs nothing there.
  prepareConfigDirectory() {},

  async start(sandbox) {
    const received: ServerEvent[] = []
    let server = await serve(sandbox, received)
    let earlierLog = ""
    return {
      url: () => server.url,
      log: () => earlierLog + server.output().stderr,
      project: (directory) => hostProject(directory, { server: () => server, sandbox, received }),
      async restart(signal = "SIGTERM") {
        earlierLog += (await server.stop(signal)).stderr
        server = await serve(sandbox, received)
      },
      async stop() {
        await server.stop()
      },
    }
  },
}
