// OpenCode 2 builds a request and then fails to hand over its history. The in-memory OpenCode 2 runs only in this project.
import { expect, onTestFinished, test } from "vitest"
import { shell } from "../../harness/core/builders.ts"
import { startHostWith } from "../../harness/hooks/host.ts"
import { openSession } from "../../harness/hooks/session.ts"
import { commands } from "../../harness/hooks/setup.ts"
import { driveV2 } from "../../harness/hooks/v2/driver.ts"
import { isExtension, textOfWire } from "../../harness/hooks/wire.ts"

test("a request whose history cannot be read keeps the cuts and the note of the last one", async () => {
  const host = await startHostWith(driveV2, { schedule: "eager" })
  onTestFinished(host.close)
  const session = openSession(host, "ses_main")
  session.say("Please get on with it.")
  const last = await session.play(...commands(10))
  expect(textOfWire(last.wire)).toContain("[pruned")

  session.reply(last, { parts: [shell("make more")] })
  host.sessions.delete(session.id)
  const next = await session.request()
  expect(isExtension(last.wire, next.wire)).toBe(true)
  expect(next.system).toBe(last.system)
})
