// Plays one coding session in the real OpenCode, with and without the plugin, and compares the two.
import { writeFileSync } from "node:fs"
import { parseArgs } from "node:util"
import { CHECKOUT, startRig } from "../harness/opencode/rig.ts"
import type { Session } from "../harness/opencode/session.ts"
import { MODELS } from "../harness/provider/models.ts"
import { totals } from "../harness/provider/traffic.ts"
import { formatTokens } from "../lib/common/format.ts"
import { chart, type Series } from "./chart.ts"
import { CODEBASE } from "./codebase.ts"
import { table } from "./table.ts"
import { TURNS } from "./turns.ts"

const { values: options } = parseArgs({ options: { chart: { type: "string" } } })
const model = MODELS.claude

function seriesOf(name: string, session: Session): Series {
  const requests = session.requests()
  return { name, tokens: requests.map(({ tokens }) => tokens), dollars: totals(requests).dollars }
}

console.log(
  `Starting OpenCode in a throwaway home. The model is a script on this machine, billed and cached like ${model.id}.`,
)
const rig = await startRig()
process.once("SIGINT", () => rig.stop().finally(() => process.exit(130)))
try {
  const plain = await (await rig.open({ model, files: CODEBASE })).session()
  const pruned = await (await rig.open({ model, files: CODEBASE, plugin: CHECKOUT })).session()
  for (const [at, { prompt, steps }] of TURNS.entries()) {
    console.log(`\n[${at + 1}/${TURNS.length}] ${prompt}`)
    await Promise.all([plain, pruned].map((session) => session.prompt(prompt, steps)))
    const [before, after] = [plain, pruned].map((session) => formatTokens(session.lastRequest().tokens))
    console.log(`      ${steps.length} steps. Context: ${before} tokens with no plugin, ${after} with Secateur.`)
  }

  console.log(`\n${table(plain.requests(), pruned.requests())}`)
  console.log(`\n> /dcp stats\n\n${(await pruned.command("/dcp stats")).text}`)
  if (options.chart) {
    writeFileSync(options.chart, chart(seriesOf("No plugin", plain), seriesOf("Secateur", pruned)))
    console.log(`\nThe chart is in ${options.chart}.`)
  }
} finally {
  await rig.stop()
}
