import type { Credential, Run, Session } from "@arreio/contract";
import { type Message, problemOf } from "@arreio/core";
import { withoutLinks } from "@arreio/runtime";
import type { RunRow, SessionRow } from "@arreio/store";
import { type Caller, maySee } from "./access.ts";

// What is stored, as the API shows it.

export function presentSession(row: SessionRow): Session {
  const { id, agent, user, status, channel, closed, externalId, metadata } = row;
  const activeAgent = row.activeAgent ?? agent;
  return {
    id,
    agent,
    user,
    status,
    activeAgent,
    channel,
    closed,
    externalId,
    metadata,
    createdAt: row.createdAt.toISOString(),
  };
}

export function presentRun(row: RunRow, caller: Caller): Run {
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = row;
  return {
    id: row.id,
    sessionId: row.sessionId,
    agent: row.agent,
    user: row.user,
    kind: row.kind,
    parentId: row.parentId,
    status: row.status,
    stopReason: row.stopReason,
    output: row.end?.output ?? row.wait?.for.find(({ question }) => question)?.question ?? null,
    data: row.end?.quiet && !caller.isAdmin ? undefined : row.end?.data,
    waitingFor: row.wait && (maySee(caller, row) ? row.wait.for : withoutLinks(row.wait.for)),
    problem: row.end && problemOf(row.end),
    error: caller.isAdmin ? row.end?.error : undefined,
    usage: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens },
    costUsd: row.costUsd,
    createdAt: row.createdAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

export function presentCredential({ name, expiresAt }: { name: string; expiresAt: number | null }): Credential {
  return { name, expiresAt: expiresAt === null ? null : new Date(expiresAt).toISOString() };
}

export function presentMessage(said: Message) {
  return { ...said, at: new Date(said.at).toISOString() };
}

export function presentSecret({ name, updatedAt }: { name: string; updatedAt: Date }) {
  return { name, updatedAt: updatedAt.toISOString() };
}
