import type { Failure } from "../vendor.ts";

export const OPTED_OUT: Failure = { code: "opted_out", reason: "The recipient has asked not to be written to." };
export const UNCONFIRMED: Failure = { code: "unconfirmed", reason: "The vendor never answered. It may have arrived." };
export const UNMAPPED: Failure = { code: "unmapped", reason: "The recipient is no longer this session's user." };
