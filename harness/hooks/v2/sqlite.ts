// Stands in for `bun:sqlite`, which Node lacks; vitest.config.ts puts it in that module's place. It runs no SQL: it
// answers the plugin's one query from memory, and the end-to-end tests run that query on the real database.

type Row = { id: string; type: string; data: string }

type Table = (sessionID: string) => readonly { id: string; type: string }[]

let messagesOf: Table = () => []

/** From now on, every database holds these messages. */
export function serveMessages(table: Table): void {
  messagesOf = table
}

/** A session's rows, up to and including the one named. */
function rowsUpTo(sessionID: string, lastID: string): Row[] {
  const messages = messagesOf(sessionID)
  const rows = messages.slice(0, messages.findIndex(({ id }) => id === lastID) + 1)
  return rows.map(({ id, type, ...data }) => ({ id, type, data: JSON.stringify(data) }))
}

export class Database {
  query(sql: string): { all: typeof rowsUpTo } {
    return { all: sql.includes("from session_message") ? rowsUpTo : () => [] }
  }

  close(): void {}
}
