import { ADMIN_ROLE, type User } from "@arreio/core";
import { notFound, type PageVisit, Refusal, type TenantAccess, type TenantTransaction } from "@arreio/runtime";
import { type Viewer, visible } from "./access.ts";
import type { Read } from "./answer.ts";
import { findArtifact, type Stored } from "./table.ts";

/** A page can read its own address. So that is sealed for another place than its host's, and opens no query. */
export type Place = "host" | "frame";

/** The user whom a link acts as. */
interface Holder {
  user: string;
  /** When their row was made. A later user of the same id is somebody else. */
  since: string;
  /** A link does not gain an admin's rights with its user, since no admin asked for it. */
  wasAdmin: boolean;
  /** The one agent that the token behind it was limited to. */
  agent?: string;
}

export interface Link {
  id: string;
  until: number;
  /** Without one, the link shows the snapshot. */
  holder?: Holder;
}

export interface Opened {
  link: Link;
  artifact: Stored;
  live?: { viewer: Viewer; read: Read };
}

export async function holderOf(tx: TenantTransaction, { id, roles }: User, agent?: string): Promise<Holder> {
  const since = await userSince(tx, id);
  if (since === undefined) throw notFound("user");
  return { user: id, since, wasAdmin: roles.includes(ADMIN_ROLE), agent };
}

/** A list, since a model has to copy every character of it. */
export function sealLink(tenant: TenantAccess, { id, until, holder }: Link, place: Place): string {
  return tenant.seal(JSON.stringify(holder ? [id, until, holder] : [id, until]), `artifacts/${place}`);
}

export function linkUrl(tenant: TenantAccess, link: Link, place: Place = "host"): string | undefined {
  return tenant.pageUrl(`/artifacts/${place === "frame" ? "frames/" : ""}${sealLink(tenant, link, place)}`);
}

/** A link says who is looking. Whether they may is decided afresh each time. */
export async function openLink(
  { tenant, params, actAs }: PageVisit<{ link: string }, unknown>,
  place: Place,
): Promise<Opened> {
  const text = tenant.open(params.link, `artifacts/${place}`);
  if (text === undefined) throw notFound("artifact");
  const [id, until, holder]: [string, number, Holder?] = JSON.parse(text);
  if (until <= Date.now()) throw new Refusal(410, "link_expired", "This link has expired.");
  const link = { id, until, holder };

  if (!holder) {
    const artifact = await tenant.transaction((tx) => findArtifact(tx, id));
    if (!artifact) throw notFound("artifact");
    return { link, artifact };
  }

  const { user, read } = await actAs(holder.user);
  const isAdmin = user.roles.includes(ADMIN_ROLE);
  const viewer = { user, isAdmin: isAdmin && !holder.agent, agent: holder.agent };
  const artifact = await tenant.transaction(async (tx) => {
    if ((isAdmin && !holder.wasAdmin) || (await userSince(tx, user.id)) !== holder.since) throw notFound("artifact");
    return visible(tx, viewer, id);
  });
  return { link, artifact, live: { viewer, read } };
}

async function userSince(tx: TenantTransaction, id: string): Promise<string | undefined> {
  const text = "select extract(epoch from created_at)::text as since from users where id = $1";
  return (await tx.query<{ since: string }>(text, [id]))[0]?.since;
}
