import { type Channels, invalidField, Refusal, type TenantTransaction } from "@arreio/runtime";
import { CONTACT, type Contact, findContact, lockContacts, mappedUser, saveContact, windowStart } from "./contacts.ts";
import { OPTED_OUT } from "./outbox/failures.ts";
import { tie } from "./ties.ts";
import { channelsOf, vendorOf } from "./vendors.ts";

// The business writes first.

export const dial: Channels["dial"] = async (tenant, { channel, user, to: given }) => {
  const settings = channelsOf(tenant).get(channel);
  if (!settings) throw invalidField("channel", "is not a channel of this tenant");
  const { recipient } = vendorOf(settings);
  if (!recipient) throw invalidField("channel", `is of the type ${settings.type}, where the user writes first`);
  const to = given ?? (await tenant.transaction((tx) => knownId(tx, channel, user)));
  if (to === undefined) throw invalidField("to", "is required, since this user is not known on the channel");
  const origin = recipient(to);
  if (typeof origin === "string") throw invalidField("to", origin);

  const look = async (tx: TenantTransaction) => {
    const known = await findContact(tx, channel, origin.sender.ids);
    const senders = [...new Set([...origin.sender.ids, ...(known?.senders ?? [])])];
    const mapped = await mappedUser(tx, channel, senders);
    if ((mapped ?? user) !== user) throw new Refusal(409, "identity_taken", "Another user has this identity.");
    // The vendor's own spelling of an address is the surer one.
    return { id: known?.id, senders, user, mapped: mapped !== undefined, address: known?.address ?? origin.address };
  };
  await tenant.transaction(look);

  return (sessionId) =>
    tenant.transaction(async (tx) => {
      await lockContacts(tx, channel);
      const { id: contactId, address } = await saveContact(tx, channel, await look(tx));
      await tie(tx, sessionId, { channel, contactId, conversation: origin.conversation, address });
    });
};

async function knownId(tx: TenantTransaction, channel: string, user: string): Promise<string | undefined> {
  const [known] = await tx.query<{ sender: string }>(
    `select sender, 0 as rank from identities where channel = $1 and user_id = $2
     union all select senders[1] collate "C", 1 from channel_contacts where channel = $1 and user_id = $2 and not mapped
     order by rank limit 1`,
    [channel, user],
  );
  return known?.sender;
}

export const checkMessage: Channels["checkMessage"] = async (tenant, session, { text, template }) => {
  const settings = channelsOf(tenant).get(session.channel);
  const [contact] = await tenant.transaction((tx) =>
    tx.query<Contact>(
      `select ${CONTACT} from channel_sessions join channel_contacts on id = contact_id where session_id = $1`,
      [session.id],
    ),
  );
  if (!settings || !contact) throw new Refusal(409, "unreachable", "This session's channel or recipient is gone.");
  const vendor = vendorOf(settings);

  if (template && !text && !vendor.templateProblem)
    throw invalidField("template", `needs a text beside it on a channel of the type ${settings.type}`);
  const problem = template && vendor.templateProblem?.(template);
  if (problem) throw invalidField("template", problem);

  const way = text ? (vendor.wayFor?.(windowStart(contact), Date.now(), settings) ?? "text") : "template";
  if (contact.muted || (contact.optedOut && way !== "text")) throw new Refusal(409, OPTED_OUT.code, OPTED_OUT.reason);
  if (way === "none" && !template)
    throw new Refusal(409, "window_closed", "Only a template can reach this recipient until they write.");
};
