// One `opencode serve` process of OpenCode 1.x, with its event stream.
import type { HostEvent } from "../driver.ts"
import { binaryOf, launch, type Running } from "../process.ts"
import type { Sandbox } from "../sandbox.ts"
import { connected, followEvents, SERVE } from "../serve.ts"

export interface Server extends Running {
  url: string
}

/** `$E2E_OPENCODE_BINARY` tries another 1.x release. */
export const BINARY = process.env.E2E_OPENCODE_BINARY ?? binaryOf("opencode-ai")

export function launchOpenCode(args: string[], sandbox: Sandbox, cwd: string): Running {
  return launch(BINARY, args, sandbox, cwd)
}

export const serve = (sandbox: Sandbox, onEvent: (directory: string, event: HostEvent) => void): Promise<Server> =>
  connected(launchOpenCode(SERVE, sandbox, sandbox.home), async (url) => {
    await followEvents<{ directory: string; payload: HostEvent }>(
      `${url}/global/event`,
      {},
      ({ directory, payload }) => {
        if (payload.properties) onEvent(directory, payload)
      },
    )
    return {}
  })
