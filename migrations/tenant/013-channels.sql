-- Someone who is reached through a channel. `senders` is every id by which the vendor has known them.
create table channel_contacts (
  id uuid primary key,
  channel text collate "C" not null,
  senders text[] not null,
  user_id text collate "C" not null references users on delete cascade,
  -- The user came from `identities`, and is lost with the mapping.
  mapped boolean not null,
  address json not null,
  heard_at timestamptz,
  -- The vendor has said since then that only a template reaches them.
  shut boolean not null default false,
  -- The business may not write first; and while muted, not at all.
  opted_out boolean not null default false,
  muted boolean not null default false,
  consent_at timestamptz,
  created_at timestamptz not null default now()
);
create index channel_contacts_by_sender on channel_contacts using gin (senders);
create index channel_contacts_by_user on channel_contacts (user_id);

create table channel_sessions (
  session_id uuid primary key references sessions on delete cascade,
  channel text collate "C" not null,
  contact_id uuid not null references channel_contacts on delete cascade,
  conversation text collate "C" not null,
  address json not null,
  -- The session's user came from `identities`, and nothing is sent once the mapping is gone.
  mapped boolean not null,
  -- The last event of the journal that has been put in the outbox, and whether the user was then owed a word.
  relayed_seq integer not null default 0,
  owed boolean not null default false,
  tied_at timestamptz not null default now()
);
create index channel_sessions_by_contact on channel_sessions (contact_id, conversation, tied_at);
create index channel_sessions_by_conversation on channel_sessions (channel, conversation);

-- What was acknowledged to a vendor. Once handled, a row loses its body, and stays to turn copies away.
create table channel_inbox (
  id bigint generated always as identity primary key,
  channel text collate "C" not null,
  key text collate "C" not null,
  -- One sender in one conversation. Null for a status.
  lane text collate "C",
  contact_id uuid references channel_contacts on delete cascade,
  body json,
  -- The first row of the burst that this one is accepted with.
  turn bigint,
  sent_at timestamptz not null,
  received_at timestamptz not null default now(),
  unique (channel, key)
);
create index channel_inbox_by_lane on channel_inbox (lane);
create index channel_inbox_by_contact on channel_inbox (contact_id);

create table channel_outbox (
  id uuid primary key,
  position bigint generated always as identity,
  channel text collate "C" not null,
  key text collate "C" not null,
  lane text collate "C" not null,
  kind text not null,
  -- The run or the approval that it is about.
  topic text collate "C",
  session_id uuid references sessions on delete cascade,
  run_id uuid,
  contact_id uuid references channel_contacts on delete cascade,
  address json not null,
  payload json not null,
  notes json,
  status text not null default 'pending'
    check (status in ('pending', 'sending', 'held', 'skipped', 'sent', 'delivered', 'read', 'failed')),
  attempts integer not null default 0,
  in_doubt boolean not null default false,
  -- While pending, the next attempt. Once sent, until when the next message waits for this one.
  due_at timestamptz not null default now(),
  vendor_id text collate "C",
  -- Attempts that the vendor took and later failed. Their statuses are stale.
  failed_ids text[] not null default '{}',
  failure json,
  created_at timestamptz not null default now(),
  sent_at timestamptz,
  unique (channel, key)
);
create index channel_outbox_open on channel_outbox (lane, position) where status in ('pending', 'sending', 'held');
create index channel_outbox_by_lane on channel_outbox (lane, sent_at);
create index channel_outbox_by_time on channel_outbox (channel, sent_at);
create index channel_outbox_by_topic on channel_outbox (topic);
create index channel_outbox_by_vendor_id on channel_outbox (vendor_id);
create index channel_outbox_by_session on channel_outbox (session_id);
create index channel_outbox_by_contact on channel_outbox (contact_id);

-- A lane of the inbox or the outbox that a task is working on. `again`: another task came meanwhile.
create table channel_leases (
  lane text collate "C" primary key,
  holder uuid not null,
  until timestamptz not null,
  again boolean not null default false
);
