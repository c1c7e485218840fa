// What commands and requests ask of each host version.

import { expect, test, vi } from "vitest"
import { user } from "../../harness/core/builders.ts"
import { commandLine } from "../../harness/core/commands.ts"
import { keepAgent } from "../../lib/host/v1/commands.ts"
import { createHost } from "../../lib/host/v2/host.ts"

test.each([
  { given: "build", session: "plan", runs: "plan" },
  { given: "review", session: "build", runs: "build" },
  { given: "build", session: "removed", runs: "build" },
])("on OpenCode 1, compress for $given in a session of $session runs in $runs", async ({ given, session, runs }) => {
  const data = [{ info: { role: "user", agent: session, model: {} } }]
  const host = {
    client: { session: { prompt: async () => ({ data: {} }), messages: async () => ({ data }) } },
    agents: async () => ["build", "plan", "review"].map((name) => ({ name, mode: "primary" })),
  }
  const message = { agent: given, model: {} }
  await keepAgent(host, message)
  expect(message.agent).toBe(runs)
})

test("on OpenCode 2, a request looks the permissions up once, and the next sees a change", async () => {
  const permissions = []
  const list = vi.fn(async () => ({ data: [{ id: "build", permissions: [] }] }))
  const get = vi.fn(async () => ({ permissions: [...permissions] }))
  const { offers } = createHost({ location: {}, agent: { list }, session: { get } }, {}, { listen() {} })
  const { chat, dcp } = commandLine({ host: { offers } })
  await chat.after(user("Go"))
  expect([list.mock.calls.length, get.mock.calls.length]).toEqual([1, 1])

  permissions.push({ action: "compress", resource: "*", effect: "deny" })
  expect(await dcp("compress")).toContain("denied")
})
