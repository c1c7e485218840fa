// What sets the two versions of OpenCode apart in a simulation, other than how they compact: sizes, names and wording.
import type { Model } from "../provider/models.ts"
import type { HostName } from "./task.ts"

export interface HostTraits {
  /** Of the built-in tools' definitions and of the system prompt, as measured on the real host. */
  toolTokens: number
  systemTokens: number
  /** The size of prompt at which it compacts. */
  usable(model: Model): number
  /** Whether it marks the model's last message for the cache, as well as the request's last. */
  marksLastStep: boolean
  readResult(path: string, numberedLines: readonly string[]): string
  editResult(path: string): string
  reportResult(report: string): string
}

export const DIRECTORY = "/tmp/workloads/project"

const CHILD_ID = "ses_d28d4e49affej6s0lKdIcmSmWV"

export const HOSTS: Record<HostName, HostTraits> = {
  v1: {
    toolTokens: 5134,
    systemTokens: 1915,
    usable: ({ context, output }) => context - Math.min(output, 32_000),
    marksLastStep: true,
    readResult: (path, lines) =>
      `<path>${DIRECTORY}/${path}</path>\n<type>file</type>\n<content>\n${lines.join("\n")}\n\n(End of file - total ${lines.length} lines)\n</content>`,
    editResult: () => "Edit applied successfully.",
    reportResult: (report) =>
      `<task id="${CHILD_ID}" state="completed">\n<task_result>\n${report}\n</task_result>\n</task>`,
  },
  v2: {
    toolTokens: 2769,
    systemTokens: 2080,
    usable: ({ context }) => context - Math.max(Math.floor(0.15 * context), context >= 32_000 ? 16_000 : 0),
    marksLastStep: false,
    readResult: (path, lines) => `Read file ${path}, lines 1-${lines.length}\n${lines.join("\n")}`,
    editResult: (path) => `Edited ${path} (1 replacement)`,
    reportResult: (report) => `<subagent sessionID="${CHILD_ID}" state="completed">\n${report}\n</subagent>`,
  },
}
