// Written by `nexus-tui setup opencode`, which also updates it and, with --remove, deletes it.
// It tells nexus-tui what OpenCode does and asks, and brings back the answers that you give there.
import { spawn } from "node:child_process"

const [PROGRAM, ...WORDS] = ["nexus-tui"]

export const NexusTui = async ({ client, directory }) => {
  if (process.env.NEXUS_TUI_RUN) return {}
  const parents = new Map() // A subagent's session -> the session that started it.
  const lastWords = new Map()
  const stopped = new Set() // Sessions whose turn has been reported as ended.
  const open = new Map() // A request's id -> the hook that waits for its answer, once that has started.
  let queue = Promise.resolve()

  const topmost = (id) => (parents.has(id) ? topmost(parents.get(id)) : id)

  function runHook(type, session, properties) {
    const child = spawn(PROGRAM, [...WORDS, "hook", "opencode"], { stdio: ["pipe", "pipe", "ignore"] })
    const printed = new Promise((resolve) => {
      let text = ""
      child.stdout.on("data", (data) => (text += data))
      child.on("close", () => resolve(text))
      child.on("error", () => resolve(""))
    })
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify({ type, session_id: topmost(session), cwd: directory, properties }))
    return { child, printed }
  }

  // One at a time, so that events are recorded in order. OpenCode itself never waits for them.
  function inTurn(step) {
    queue = queue.then(step).catch(() => {})
  }

  function tell(type, session, properties) {
    inTurn(() => runHook(type, session, properties).printed)
  }

  function ask(type, request) {
    open.set(request.id, null)
    inTurn(() => {
      if (!open.has(request.id)) return
      const { child, printed } = runHook(type, request.sessionID, request)
      open.set(request.id, child)
      printed.then((text) => text && reply(type, request.id, JSON.parse(text))).catch(() => {})
    })
  }

  function reply(type, id, { choice, reason, answers }) {
    const post = (url, body) =>
      client._client.post({ url, body, headers: { "Content-Type": "application/json" } })
    if (type === "question.asked") {
      return choice === "answer" ? post(`/question/${id}/reply`, { answers }) : post(`/question/${id}/reject`, {})
    }
    const word = { allow: "once", always: "always", refuse: "reject" }[choice]
    return post(`/permission/${id}/reply`, { reply: word, message: reason || undefined })
  }

  function onEvent({ type, properties: given }) {
    const session = given.sessionID ?? given.info?.id
    if (type === "session.created" || type === "session.updated") {
      if (given.info.parentID) parents.set(given.info.id, given.info.parentID)
    } else if (type === "permission.asked" || type === "question.asked") {
      ask(type, given)
    } else if (["permission.replied", "question.replied", "question.rejected"].includes(type)) {
      open.get(given.requestID)?.kill()
      open.delete(given.requestID)
    } else if (type === "message.part.updated") {
      // Only the model's text has a time; the user's has none.
      if (given.part.type === "text" && given.part.time) lastWords.set(given.part.sessionID, given.part.text)
    } else if (!session || parents.has(session)) {
      return
    } else if (type === "session.status") {
      if (given.status.type === "busy" && stopped.delete(session)) tell("prompt", session, {})
    } else if (type === "session.deleted") {
      tell(type, session, {})
    } else if ((type === "session.idle" || type === "session.error") && !stopped.has(session)) {
      stopped.add(session)
      tell(type, session, { error: given.error, said: lastWords.get(session) })
      lastWords.delete(session)
    }
  }

  const harmless = (handle) => async (...given) => {
    try {
      handle(...given)
    } catch {}
  }

  return {
    event: harmless(({ event }) => onEvent(event)),
    "chat.message": harmless(({ sessionID }, { parts }) => {
      if (parents.has(sessionID)) return
      stopped.delete(sessionID)
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      tell("prompt", sessionID, { text: typed.map((part) => part.text).join("\n") })
    }),
    "tool.execute.before": harmless(({ tool, sessionID }, { args }) => tell("tool", sessionID, { tool, args })),
  }
}
