create table artifacts (
  -- That of the call that published it.
  id uuid primary key,
  session_id uuid not null references sessions on delete cascade,
  user_id text collate "C" not null references users on delete cascade,
  agent text not null,
  title json not null,
  html json not null,
  queries json not null,
  -- What each query gave when it was checked, with the owner's rights.
  snapshot json not null,
  -- Of the three above, in bytes.
  size integer not null,
  shared_roles text[] not null default '{}',
  -- No foreign key: a user needs no row to be shared with.
  shared_users text[] not null default '{}',
  created_at timestamptz not null default now()
);
create index artifacts_by_session on artifacts (session_id);
create index artifacts_by_user on artifacts (user_id, id);
create index artifacts_by_sharing on artifacts using gin (shared_roles, shared_users);
