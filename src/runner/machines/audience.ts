import { may } from '../../api/capabilities';
import type { Standing } from '../../api/follow';
import type { Events } from '../../api/methods';
import type { QueuedReply } from '../../api/terminal';
import { AS_THERE, translate } from '../../conversation/handles';
import { idOn } from '../../conversation/machines';
import type { Peer, RunnerContext } from '../service';
import { withOthers } from './lists';
import type { FollowedMachine } from './machine';
import type { Machines } from './machines';
import { NEWS, type News } from './translations';

/** What a client has going on other machines. */
interface Visit {
  /** Its number there. */
  guest: number;
  watchesRows: boolean;
  hasTried: boolean;
  /** The machine of each conversation that it watches, by the watch's id. */
  watches: Map<string, string>;
}

/** Tells this runner's clients what other machines say. The runner's own services hear none of it. */
export class Audience {
  private readonly visits = new WeakMap<Peer, Visit>();
  private lastGuest = 0;
  private ownReplies: QueuedReply[] = [];
  private toldMachines = '[]';

  constructor(
    private readonly context: RunnerContext,
    private readonly machines: Machines,
  ) {
    context.on('reply/changed', ({ replies }) => (this.ownReplies = replies));
    machines.onNews(({ machine, news }) => this.tell(machine, news));
    machines.onDidChange(({ machine, change }) => {
      this.tellMachines();
      for (const peer of this.listenersOf(machine)) {
        if (change === 'reached') peer.notify('machine/reached', { machine: machine.name });
        if (change === 'lost')
          peer.notify('machine/lost', { machine: machine.name, problem: machine.unreachable().message });
        if (change === 'removed')
          peer.notify('machine/lost', {
            machine: machine.name,
            problem: `${machine.name} was removed.`,
            removed: true,
          });
      }
    });
    context.onDidDisconnect((peer) => {
      const guest = this.visits.get(peer)?.guest;
      if (guest) for (const machine of machines.of(peer)) machine.call('guest/leave', { guest }).catch(() => undefined);
    });
  }

  guestOf(peer: Peer): number {
    return (this.visitOf(peer).guest ||= ++this.lastGuest);
  }

  /** False the first time. */
  hasTried(peer: Peer): boolean {
    const { hasTried } = this.visitOf(peer);
    this.visitOf(peer).hasTried = true;
    return hasTried;
  }

  watchRows(peer: Peer): void {
    this.visitOf(peer).watchesRows = true;
  }

  noteWatch(peer: Peer, id: string, machine: string | undefined): void {
    if (machine) this.visitOf(peer).watches.set(id, machine);
    else this.visitOf(peer).watches.delete(id);
  }

  machineOfWatch(peer: Peer, id: string): string | undefined {
    return this.visitOf(peer).watches.get(id);
  }

  /** What a client hears of an event of this machine. */
  heard<E extends keyof Events>(event: E, payload: Events[E], peer: Peer): Events[E] | undefined {
    if (peer.machine) return event === 'runner/closing' ? payload : undefined;
    if (event !== 'reply/changed' || !peer.allMachines) return payload;
    return this.allReplies((payload as Events['reply/changed']).replies, peer) as Events[E];
  }

  private visitOf(peer: Peer): Visit {
    const visit = this.visits.get(peer) ?? {
      guest: 0,
      watchesRows: false,
      hasTried: false,
      watches: new Map<string, string>(),
    };
    this.visits.set(peer, visit);
    return visit;
  }

  private listenersOf(machine: FollowedMachine): Peer[] {
    const peers = [...this.context.peers];
    return peers.filter(
      (peer) => may(peer.surface, 'read-sessions') && (peer.allMachines || peer.machine === machine.name),
    );
  }

  private tell(machine: FollowedMachine, { event, payload }: News): void {
    if (event === 'follow/standing') return this.tellStanding(machine, payload);
    // A client has to know of an outage before it sees the waits there end.
    if (!machine.status.reachable) this.tellMachines();
    for (const peer of this.listenersOf(machine)) {
      if (event === 'session/changed' && !this.visitOf(peer).watchesRows) continue;
      const isForWatch = event === 'conversation/events' || event === 'conversation/reset';
      if (isForWatch && this.machineOfWatch(peer, payload.id) !== machine.name) continue;
      peer.notify(
        event,
        peer.machine ? (translate<unknown>(NEWS[event], payload, AS_THERE).data as typeof payload) : payload,
      );
    }
  }

  private tellStanding(machine: FollowedMachine, { schedules, replies, limits }: Partial<Standing>): void {
    this.tellMachines();
    for (const peer of this.listenersOf(machine).filter(({ allMachines }) => allMachines)) {
      if (schedules) peer.notify('schedule/changed', { agent: idOn(machine.name, '') });
      if (replies) peer.notify('reply/changed', this.allReplies(this.ownReplies, peer));
      if (limits) peer.notify('limits/changed', { limits });
    }
  }

  private allReplies(own: QueuedReply[], peer: Peer): Events['reply/changed'] {
    return { replies: withOthers('reply/list', {}, own, (pick) => this.machines.gather(peer, pick)) as QueuedReply[] };
  }

  private tellMachines(): void {
    const machines = this.machines.list();
    if (JSON.stringify(machines) !== this.toldMachines) this.context.broadcast('machine/changed', { machines });
    this.toldMachines = JSON.stringify(machines);
  }
}
