import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';
import { INTENT } from './rules';

/** Discord's gateway: logins, heartbeats, and the replay of events to a session that resumes. */
export function createGateway({ server, url, token, limits, portal, world }) {
  const sessions = new Map();
  const gatewayLog = [];

  function emit(session, t, d) {
    // kept even while the socket is down, for replay on RESUME
    session.sent.push(JSON.stringify({ op: 0, t, s: session.sent.length + 1, d }));
    session.socket?.send(session.sent.at(-1));
  }
  function dispatch(t, d, intent = t === 'INTERACTION_CREATE' ? 0 : INTENT.guilds) {
    for (const s of sessions.values()) {
      if (!intent || s.intents & intent)
        emit(s, t, d.author && !(s.intents & INTENT.content) ? world().withoutContent(d) : d);
    }
  }
  let offline = false;
  const wss = new WebSocketServer({ server });
  wss.on('connection', (socket) => {
    gatewayLog.push('connect');
    if (offline) return socket.terminate();
    let session;
    const send = (op, d) => socket.send(JSON.stringify({ op, d, s: null, t: null }));
    socket.on('error', () => {});
    socket.on('close', (code) => {
      if (session?.socket !== socket) return;
      session.socket = null;
      if (code === 1000 || code === 1001) sessions.delete(session.id);
    });
    socket.on('message', (raw) => {
      let op, d;
      try {
        ({ op, d } = JSON.parse(raw));
      } catch {
        return socket.close(4002);
      }
      if (raw.length > 4096) return socket.close(4002);
      if (op === 1) {
        gatewayLog.push('heartbeat');
        return send(11);
      }
      if (op !== 2 && op !== 6) return session || socket.close(4003);
      gatewayLog.push(op === 2 ? 'identify' : 'resume');
      if (session) return socket.close(4005);
      if (d?.token !== token) return socket.close(4004);
      if (op === 6) {
        if (!(session = sessions.get(d.session_id))) return send(9, false);
        session.socket = socket;
        session.sent.slice(d.seq).forEach((frame) => socket.send(frame));
        return emit(session, 'RESUMED', {});
      }
      if (!Number.isInteger(d.intents) || d.intents < 0 || d.intents >= 2 ** 26) return socket.close(4013);
      if (d.intents & (INTENT.members | INTENT.presences | (portal.messageContentIntent ? 0 : INTENT.content)))
        return socket.close(4014);
      session = { id: randomUUID(), socket, intents: d.intents, sent: [] };
      sessions.set(session.id, session);
      const { ids, user, guild } = world();
      emit(session, 'READY', {
        v: 10,
        user: user(ids.bot),
        guilds: [{ id: ids.guild, unavailable: true }],
        session_id: session.id,
        resume_gateway_url: url,
        shard: [0, 1],
        application: { id: ids.application, flags: 0 },
      });
      if (d.intents & INTENT.guilds) emit(session, 'GUILD_CREATE', guild());
    });
    send(10, { heartbeat_interval: limits.heartbeatMs });
  });

  return {
    dispatch,
    /** Fills with `connect`, `identify`, `resume` and `heartbeat`. */
    gatewayLog,
    connections: () => wss.clients.size,
    /** No code: cuts the TCP connection. resumable:false forgets the sessions. stayDown lasts until restoreGateway(). */
    dropGateway({ code, resumable = true, stayDown = false } = {}) {
      offline = stayDown;
      for (const s of sessions.values()) s.socket = null;
      if (!resumable) sessions.clear();
      for (const socket of wss.clients) {
        if (code) socket.close(code);
        else socket.terminate();
      }
    },
    restoreGateway() {
      offline = false;
    },
    close() {
      for (const socket of wss.clients) socket.terminate();
      wss.close();
    },
  };
}
