// What markers say of calls as the real hosts record them.
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { expect } from "vitest"
import { glob, grep, patch, read, shell } from "../../harness/opencode/calls.ts"
import { CHECKOUT } from "../../harness/opencode/rig.ts"
import { test } from "../../harness/opencode/test.ts"
import { until } from "../../harness/opencode/until.ts"
import { markersIn } from "../../harness/opencode/work.ts"
import { MODELS } from "../../harness/provider/models.ts"
import { textOf } from "../../harness/provider/traffic.ts"

const passes = Array.from({ length: 60 }, (_, at) => `ok ${at} handles the error path`).join("\n")
const printing = (text, exit = 0) => `cat <<'EOF'\n${passes}\n${text}\nEOF\nexit ${exit}\n`

const files = {
  "piped.sh": printing("1 failed, 40 passed", 1),
  "tap.sh": printing("not ok 61 adds two items", 1),
  "throws.sh": printing("TypeError: cart is not iterable", 1),
  "web/cart.ts": `${"// A line of the licence.\n".repeat(40)}export function total(cart: Cart): number {\n}\n`,
  "old.ts": "one\n",
  "moving.ts": "one\n",
}

const changes =
  "*** Begin Patch\n*** Delete File: old.ts\n*** Update File: moving.ts\n*** Move to: moved.ts\n@@\n-one\n+two\n*** End Patch"

async function swept(session) {
  await session.prompt("Go on.", [{ text: "Done." }])
  await session.command("/dcp sweep 100")
  await session.prompt("Go on.", [{ text: "Done." }])
  return markersIn(session.lastRequest()).join("\n")
}

test("a marker shows how each call went, and the shell cannot write one into a file", async ({ open }) => {
  const project = await open({ plugin: CHECKOUT, model: MODELS.gpt, files })
  const session = await project.session()
  const calls = [
    shell("true"),
    shell("echo started; sleep 5", { timeout: 300 }),
    shell("sh piped.sh 2>&1 | tail -30"),
    shell("sh tap.sh"),
    shell("sh throws.sh"),
    shell("ls cart.ts", { workdir: "web" }),
    read("web/cart.ts"),
    grep("function total"),
    glob("*.rs"),
  ]
  await session.prompt("Check.", [{ calls }, { calls: [patch(changes)] }])
  const turn = session.prompt("Wait.", [{ calls: [shell("touch printed; sleep 600")] }])
  await until(() => existsSync(join(project.directory, "printed")))
  await session.abort()
  await turn
  const markers = await swept(session)

  expect(markers).toContain("`echo started; sleep 5` timed out\nstarted\n#")
  expect(markers).toContain("tail -30` exit 0, but its output reports a failure\n1 failed, 40 passed\n#")
  expect(markers).toContain("`sh tap.sh` exit 1\nnot ok 61 adds two items\n#")
  expect(markers).toContain("`sh throws.sh` exit 1\nTypeError: cart is not iterable\n#")
  expect(markers).toContain("`ls cart.ts` in web exit 0\ncart.ts\n#")
  expect(markers).toContain("read web/cart.ts\n41: export function total(cart: Cart): number {\n#")
  expect(markers).toContain("grep function total: 1 match in 1 file\nweb/cart.ts:\n")
  expect(markers).toContain("glob *.rs: nothing found")
  expect(markers).toContain("patch old.ts (deleted), moving.ts (moved to moved.ts)")
  expect(textOf(session.lastRequest())).toMatch(/User aborted the command|Tool execution interrupted|600` aborted/)

  const [marker] = markers.split("\n")
  const writes = [`cat > copy.ts <<'EOF'\n${marker}\nEOF`, `printf '%s\\n' '${marker}' | tee copy.ts`]
  const search = `grep -rlF '${marker}' web > found.txt 2>&1`
  await session.prompt("Write.", [{ calls: [...writes, search].map((command) => shell(command)) }])
  expect(textOf(session.lastRequest()).match(/Nothing was written/g)).toHaveLength(2)
  expect(existsSync(join(project.directory, "copy.ts"))).toBe(false)
  expect(readFileSync(join(project.directory, "found.txt"), "utf8")).toBe("")
})
