import { Link } from "wouter";
import { Status } from "../ui/values.tsx";

/** A pending one leads to its place in the inbox. */
export function Standing({ status, approvalId }: { status: string; approvalId?: string }) {
  const badge = <Status of={status} />;
  return status === "pending" ? <Link href={`/?id=${approvalId}`}>{badge}</Link> : badge;
}
