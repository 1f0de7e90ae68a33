import { duration, name, secretName, urlProblem } from "@arreio/core";
import { z } from "zod";

const MAX_URL_CHARS = 4_000;
const MAX_NOTICE_CHARS = 1_000;
/** The most that fits on a button of every vendor's. */
const MAX_LABEL_CHARS = 20;

export const namedSecret = z.strictObject(
  { secret: secretName },
  { error: "must be { secret: the name of a secret }" },
);

const notice = (text: string, max = MAX_NOTICE_CHARS) => z.string().trim().min(1).max(max).default(text);

/** The keys that every type of channel has. */
export const sharedSettings = z.strictObject({
  agent: name,
  apiUrl: z
    .string()
    .max(MAX_URL_CHARS, { abort: true })
    .superRefine((url, context) => {
      const message = urlProblem(url);
      if (message) context.addIssue({ code: "custom", message });
    })
    .describe("Takes the place of the vendor's address. May start with {vars.NAME}.")
    .optional(),
  burst: duration("30s").prefault("1500ms").describe("Messages that come closer together than this make one turn."),
  notices: z
    .strictObject({
      approve: notice("Approve", MAX_LABEL_CHARS),
      reject: notice("Reject", MAX_LABEL_CHARS),
      waiting: z
        .union([z.literal(false), z.string().trim().min(1).max(MAX_NOTICE_CHARS)])
        .default("This will take a while. I will write here as soon as there is news."),
      noAccess: notice("You don't have access to this assistant."),
      cannotDecide: notice("You can't decide this request."),
      alreadySettled: notice("This request is no longer open."),
      optedOut: notice("You will get no more messages from us, unless you write to us."),
    })
    .refine(({ approve, reject }) => approve !== reject, { path: ["reject"], error: "must differ from approve" })
    .prefault({})
    .describe("What the channel itself says."),
});

export type Settings = z.infer<typeof sharedSettings> & { type: string };
