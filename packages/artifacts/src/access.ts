import type { Artifact } from "@arreio/contract";
import { notFound, type RouteCaller, type TenantTransaction } from "@arreio/runtime";
import { mapValues } from "./queries.ts";
import { findArtifact, type Stored } from "./table.ts";

export type Viewer = Omit<RouteCaller, "actor">;

export function isOwner({ user }: Viewer, artifact: Stored): boolean {
  return user?.id === artifact.user;
}

/** What a viewer may not see is answered as what does not exist. */
export async function visible(tx: TenantTransaction, viewer: Viewer, id: string): Promise<Stored> {
  const artifact = await findArtifact(tx, id);
  if (!artifact || !maySee(viewer, artifact)) throw notFound("artifact");
  return artifact;
}

/** As in a session, only admins see a tool's input. */
export function present(viewer: Viewer, artifact: Stored): Artifact {
  const { sessionId, sharing, queries, createdAt, ...about } = artifact;
  return {
    ...about,
    ...((viewer.isAdmin || isOwner(viewer, artifact)) && { sessionId, sharing }),
    queries: viewer.isAdmin ? queries : mapValues(queries, ({ params }) => ({ params })),
    createdAt: new Date(createdAt).toISOString(),
  };
}

function maySee({ isAdmin, user, agent }: Viewer, { user: owner, agent: author, sharing }: Stored): boolean {
  if (isAdmin) return true;
  if (!user || (agent !== undefined && agent !== author)) return false;
  return (
    user.id === owner || sharing.users.includes(user.id) || user.roles.some((role) => sharing.roles.includes(role))
  );
}
