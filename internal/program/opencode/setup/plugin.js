import { spawn } from "node:child_process";

// OpenCode shows whatever a plugin prints, and a throw can lose a prompt. So this one does neither.
const attempt = (work) => Promise.resolve().then(work).catch(() => {});

// A permission that has its reply within this time was approved by OpenCode itself.
const grace = 1000;

export const Wakerelay = async ({ client, directory }) => {
  const sessions = new Map(), replied = new Map();
  let queue = Promise.resolve(), current;

  const session = (id) => sessions.get(id) ?? sessions.set(id, { notes: [] }).get(id);
  const inOrder = (work) => (queue = queue.then(() => attempt(work)));

  const lineage = async (id) => {
    const info = (session(id).info ??= (await attempt(() => client.session.get({ path: { id } })))?.data);
    return { root: info?.parentID ? (await lineage(info.parentID)).root : id, agent: info?.agent };
  };

  // The hook prints lines of JSON. It is done with the event when it exits, or says that it only waits for an answer.
  const run = (payload) => new Promise((done) => {
    const child = spawn(hook[0], hook.slice(1), { stdio: ["pipe", "pipe", "ignore"] });
    let unread = "", denial;
    child.on("error", () => done()).on("close", () => done(denial));
    child.stdin.on("error", () => {}).end(JSON.stringify({ directory, ...payload }));
    child.stdout.setEncoding("utf8").on("data", (text) => {
      const lines = (unread + text).split("\n");
      unread = lines.pop();
      for (const line of lines) attempt(() => {
        const output = JSON.parse(line);
        denial ??= output.denial;
        if (output.waits) done();
        return Promise.all((output.posts ?? []).map((post) => client._client.post(post)));
      });
    });
  });

  const tell = (type, properties, wanted = () => true) => inOrder(async () => {
    if (!(await wanted())) return;
    const own = session(properties.sessionID), { root, agent } = await lineage(properties.sessionID);
    if (root !== current && (!session(root).opened || (type === "chat.message" && root === properties.sessionID))) {
      await run({ type: "session.opened", properties: { sessionID: root, previous: current }, root });
      [current, session(root).opened] = [root, true];
    }
    return run({ type, properties, root, agent, window: session(root).window, notes: own.notes.splice(0) });
  });

  // A note needs no run of its own, and goes with the session's next event.
  const note = (event) => inOrder(() => session(event.properties.sessionID).notes.push(event));

  const onEvent = (event) => {
    const { type, properties } = event, { part, status } = properties;
    if (!properties.sessionID) return;
    if (type === "permission.asked") {
      const waits = new Promise((resolve) => {
        replied.set(properties.id, () => resolve(false));
        setTimeout(() => (replied.delete(properties.id), resolve(true)), grace);
      });
      tell(type, properties, () => waits);
    } else if (["permission.replied", "question.asked", "session.idle", "session.compacted"].includes(type) || status?.type === "retry") {
      replied.get(properties.requestID)?.();
      tell(type, properties);
    } else if (part?.state?.time?.end && !part.state.time.compacted) {
      tell(type, properties);
    } else if (type === "session.error" || status?.type === "busy" || part?.type === "step-finish" || (part?.type === "text" && part.time?.end)) {
      note(event);
    }
  };

  return {
    event: ({ event }) => attempt(() => onEvent(event)),
    "chat.message": (input, output) => tell("chat.message", { ...input, ...output }),
    "chat.params": ({ sessionID, agent, model }) => attempt(() => agent === "title" || (session(sessionID).window = model.limit.context)),
    "experimental.session.compacting": (input) => tell("session.compacting", input),
    "tool.execute.before": async (input, { args }) => {
      const denial = await tell("tool.execute.before", { ...input, args });
      if (denial) throw new Error(denial);
    },
    dispose: () => inOrder(async () => {
      for (const [root, { opened }] of sessions) if (opened) await run({ type: "dispose", properties: { sessionID: root }, root });
    }),
  };
};
