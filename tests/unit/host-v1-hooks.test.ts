// What the real OpenCode 1 hooks refuse, and what they leave in the host's store.
import { expect, test } from "vitest"
import { commands, started } from "../../harness/hooks/setup.ts"
import { textOfWire } from "../../harness/hooks/wire.ts"

test.for([
  ["write", (text) => ({ filePath: "a.ts", content: text })],
  ["edit", (text) => ({ filePath: "a.ts", oldString: "a", newString: text })],
  ["multiedit", (text) => ({ filePath: "a.ts", edits: [{ oldString: "a", newString: text }] })],
  ["bash", (text) => ({ command: `cat > a.ts <<EOF\ngrep '${text}'\nEOF` })],
  ["bash", (text) => ({ command: `grep -q x a.ts && echo "${text}" >> a.ts` })],
  ["bash", (text) => ({ command: `python3 -c 'open("a.ts", "w").write("${text}")'` })],
  ["bash", (text) => ({ command: `sed -i 's/old/${text}/' a.ts` })],
  ["apply_patch", (text) => ({ patchText: `*** Update File: a.ts\n@@\n-a\n+${text}` })],
])("%s refuses a marker of the session and names the way back, but takes talk of markers", async ([tool, argsFor]) => {
  const { host, session } = await started()
  const [marker] = /\[pruned \w+ #\d+/.exec(textOfWire((await session.play(...commands(10))).wire))
  const run = (text) => host.call("tool.execute.before", { tool, sessionID: session.id }, { args: argsFor(text) })
  await expect(run(marker)).rejects.toThrow('call recall with ref "2"')
  await expect(run("Markers look like [pruned abc #2].")).resolves.toBeUndefined()
})

test("a command may search for a marker, print one or remove one", async () => {
  const { host, session } = await started()
  const [marker] = /\[pruned \w+ #\d+/.exec(textOfWire((await session.play(...commands(10))).wire))
  const harmless = [`rg -F "${marker}" . > found.txt`, `echo '${marker}' 2>&1`, `sed -i '/\\${marker}/d' a.ts`]
  for (const command of harmless) {
    const call = host.call("tool.execute.before", { tool: "bash", sessionID: session.id }, { args: { command } })
    await expect(call).resolves.toBeUndefined()
  }
})

test("automatic notices and reminders are not messages, so an undo cannot land on one", async () => {
  const { host, session } = await started({
    compress: { maxContextLimit: 5000 },
    strategies: { stale: { enabled: false } },
  })
  const sent = textOfWire((await session.play(...commands(2), ...commands(12))).wire)
  await session.idle()
  for (const ours of ["[pruned", "a note from the pruning plugin"]) {
    expect(sent).toContain(ours)
    expect(JSON.stringify(session.record.messages)).not.toContain(ours)
  }
  expect(host.answers.size).toBe(0)
})
