// Realistic file content. The same seed always gives the same text.

const NOUNS =
  "account batch buffer cache channel client config cursor device entry event filter header index invoice ledger message order packet payload policy queue record region report request route schema segment shipment stream tenant ticket token vendor worker".split(
    " ",
  )
const VERBS =
  "apply build check collect decode encode fetch flush load merge parse resolve scan send split update".split(" ")
const CHINESE = {
  subjects: "系统 用户 服务器 开发团队 这个模块 数据库 缓存层 测试人员 调度程序 客户端 管理员 新版本".split(" "),
  manners: "通常会 必须先 已经 暂时无法 每天都要 在启动时 在高峰期 收到请求后 出现错误时 可以自动".split(" "),
  actions: "检查 更新 读取 保存 删除 验证 压缩 同步 分析 恢复 合并 记录".split(" "),
  objects: "配置文件 订单信息 访问权限 历史消息 网络连接 运行日志 支付结果 库存数量 接口文档 备份数据".split(" "),
}

export interface Dice {
  below(limit: number): number
  pick(words: string[]): string
}

export function diceFor(seed: number): Dice {
  let state = Math.imul(seed + 1, 0x9e3779b1)
  const below = (limit: number): number => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0
    return Math.floor((state / 2 ** 32) * limit)
  }
  return { below, pick: (words) => words[below(words.length)] ?? "" }
}

/** Whole pieces until there are at least `bytes` bytes. */
function fill(seed: number, bytes: number, piece: (dice: Dice, index: number) => string): string {
  const dice = diceFor(seed)
  const pieces: string[] = []
  for (let size = 0; size < bytes; ) {
    const next = piece(dice, pieces.length)
    pieces.push(next)
    size += Buffer.byteLength(next)
  }
  return pieces.join("")
}

const capital = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1)

function declaration({ pick, below }: Dice): string {
  const [verb, noun, other, field] = [pick(VERBS), pick(NOUNS), pick(NOUNS), pick(NOUNS)]
  const type = capital(noun) + capital(other)
  const helper = pick(VERBS) + capital(field)
  const shapes = [
    `export interface ${type} {
  id: string
  ${field}Count: number
  ${pick(NOUNS)}Ids: string[]
  /** Set once the ${other} has been through ${helper}. */
  ${verb}At?: Date
}`,
    `/** Tries to ${verb} each ${noun} that belongs to the ${other}. */
export async function ${verb}${type}(items: ${capital(noun)}[], ${other}Id: string): Promise<number> {
  let total = 0
  for (const item of items) {
    if (item.${field}Count > ${below(900)}) continue
    total += await ${helper}(item, { ${other}Id, retries: ${below(6)} })
  }
  return total
}`,
    `export function ${verb}${type}(input: Map<string, ${type}>, key: string): ${capital(field)} {
  const found = input.get(key)
  if (!found) throw new Error("Cannot ${verb} the ${noun}: no ${other} named " + key)
  return ${helper}(found.${field}, ${below(5000)})
}`,
  ]
  return `${pick(shapes)}\n\n`
}

export function sourceCode(seed: number, bytes = 15_000): string {
  return fill(seed, bytes, declaration)
}

export function logText(seed: number, bytes = 15_000): string {
  return fill(seed, bytes, ({ pick, below }, line) => {
    const time = new Date(Date.UTC(2025, 2, 1) + line * 1_000 + below(1_000)).toISOString()
    const level = pick(["INFO", "INFO", "INFO", "DEBUG", "WARN", "ERROR"])
    const fields = `id=${below(2 ** 32).toString(16)} status=${pick(["200", "200", "404", "503"])} took=${below(900)}ms`
    return `${time} ${level} [${pick(NOUNS)}-${below(8)}] ${pick(VERBS)} ${pick(NOUNS)} ${fields}\n`
  })
}

export function chineseText(seed: number, bytes = 15_000): string {
  return fill(seed, bytes, ({ pick }, sentence) => {
    const deed = (): string => pick(CHINESE.actions) + pick(CHINESE.objects)
    return `${pick(CHINESE.subjects)}${pick(CHINESE.manners)}${deed()}，然后${deed()}。${sentence % 4 === 3 ? "\n" : ""}`
  })
}

export function sourcePath(index: number): string {
  return `src/${NOUNS[index % NOUNS.length]}-${index}.ts`
}

/** A line that is in the middle of `sourceFiles`' file of this index, and in no other. */
export function plantedLine(index: number): string {
  return `// The retry budget of shard ${index} is ${1_000 + diceFor(index).below(9_000)} attempts.`
}

/** Different source files by path, in the order of `sourcePath(0)`, `sourcePath(1)` and so on. */
export function sourceFiles(count: number, bytes = 15_000): Record<string, string> {
  const file = (index: number): string =>
    `${sourceCode(2 * index, bytes / 2)}${plantedLine(index)}\n${sourceCode(2 * index + 1, bytes / 2)}`
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [sourcePath(index), file(index)]))
}
