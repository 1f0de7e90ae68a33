import type { Approval } from "@arreio/client";
import { POLL_MS, useData, usePages } from "../ui/data.ts";

export function useApprovals(status: Approval["status"], kind?: Approval["kind"]) {
  return usePages(["approvals", status, kind], (api, page) => api.approvals.list({ ...page, status, kind }), {
    refetchInterval: POLL_MS,
  });
}

/** Follows it until somebody, here or elsewhere, has settled it. */
export function useApproval(id: string) {
  return useData(["approval", id], (api) => api.approvals.get(id), {
    refetchInterval: ({ state }) => state.data?.status === "pending" && POLL_MS,
  });
}
