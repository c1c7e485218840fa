// Waiting for other parties: deadlines for calls that may hang, shared answers, queues and abort signals.

export const LOOKUP_MS = 3000
/** For reading a whole history. */
export const HISTORY_MS = 30_000
const STALLED_MS = 50

class DeadlineError extends Error {
  override name = "DeadlineError"
}

export async function within<Result>(milliseconds: number, what: string, work: Promise<Result>): Promise<Result> {
  let timer: NodeJS.Timeout | undefined
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new DeadlineError(`${what} took over ${milliseconds} ms`)), milliseconds)
  })
  try {
    return await Promise.race([work, expiry])
  } finally {
    clearTimeout(timer)
  }
}

/**
 * Waits for an answer with a deadline. After one missed deadline `what` is listed in `stalled`, and gets a very short
 * one until the host answers it again. So a host that hangs delays one step, and not every step.
 */
export async function patiently<Result>(stalled: Set<string>, what: string, work: Promise<Result>): Promise<Result> {
  const answered = work.then((result) => {
    stalled.delete(what)
    return result
  })
  try {
    return await within(stalled.has(what) ? STALLED_MS : LOOKUP_MS, what, answered)
  } catch (error) {
    if (error instanceof DeadlineError) stalled.add(what)
    throw error
  }
}

/** Gives a function that asks until it has an answer, and from then on returns that answer. */
export function once<Answer>(what: string, ask: () => Promise<Answer>): () => Promise<Answer> {
  const stalled = new Set<string>()
  let answered: Promise<Answer> | undefined
  let waiting: Promise<Answer> | undefined

  /** An answer that comes after the deadline counts too, or a slow host would be waited for at every step. */
  async function askAndKeep(): Promise<Answer> {
    const answer = await ask()
    answered = Promise.resolve(answer)
    return answer
  }

  return () => {
    if (answered) return answered
    waiting ??= patiently(stalled, what, askAndKeep()).finally(() => {
      waiting = undefined
    })
    return waiting
  }
}

export type InTurn = <Result>(sessionID: string, work: () => Promise<Result>) => Promise<Result>

/**
 * Gives a function that runs the work of each session one piece at a time. A failure does not hold up the next piece.
 */
export function createQueue(): InTurn {
  const lastOf = new Map<string, Promise<unknown>>()
  return (sessionID, work) => {
    const result = (lastOf.get(sessionID) ?? Promise.resolve()).then(work)
    const last: Promise<unknown> = Promise.allSettled([result]).then(
      () => lastOf.get(sessionID) === last && lastOf.delete(sessionID),
    )
    lastOf.set(sessionID, last)
    return result
  }
}

/** Resolves with the signal's reason, also where it has fired already. */
export const whenAborted = (signal: AbortSignal): Promise<string> =>
  new Promise((resolve) => {
    const fire = (): void => resolve(`${signal.reason}`)
    if (signal.aborted) fire()
    else signal.addEventListener("abort", fire, { once: true })
  })
