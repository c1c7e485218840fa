// Brings records that an earlier release stored up to today's format. They are validated afterwards, like any other.

export const FORMAT_VERSION = 2

type Json = Record<string, unknown>

const FROM_FORMAT_1: Record<string, (record: Json) => Json> = {
  // Markers were worded otherwise, so the next request counts as an edit of the last.
  state: ({ seams, ...state }: Json): Json => ({ ...state, digestStarts: seams, edited: true }),
  billing({ growth, may, settled, ...billing }: Json): Json {
    const { estimated, reported } = (growth ?? {}) as Json
    const calibration = { scale: Number(reported) / Number(estimated), scaleWeight: estimated }
    return { ...billing, ...calibration, canCall: may, billed: settled, balance: 0 }
  },
}

export const migrate = (kind: string, record: unknown): unknown =>
  (record as Json | null | undefined)?.version === 1 ? FROM_FORMAT_1[kind]?.(record as Json) : record
