-- Sums of the journal, written with it. They have no foreign key, since they outlive sessions and users.
create table usage (
  -- Each event is counted once in every scope, so never add two scopes up. 'user' and 'tenant' are by day, and the
  -- second has no users, which keeps it small. 'recent' is by minute, and only for a tenant with service levels.
  scope text collate "C" not null check (scope in ('user', 'tenant', 'recent')),
  -- In UTC: 2027-01-04, or 2027-01-04T11:30.
  period text collate "C" not null,
  -- Empty for none, as is a model.
  user_id text collate "C" not null,
  agent text collate "C" not null,
  model text collate "C" not null,
  -- Commits that overlap take different lanes, so that none waits for another's row.
  lane smallint not null,
  -- Numbers by name. jsonb keeps them as exact decimals.
  counts jsonb not null,
  primary key (scope, period, user_id, agent, model, lane)
) with (fillfactor = 70, toast_tuple_target = 4096);
create index usage_by_user on usage (user_id, period) where scope = 'user';

-- Where each threshold stood when it last changed. It has no row until there is a sample to judge it by.
create table service_levels (
  name text collate "C" not null,
  metric text not null,
  status text not null check (status in ('met', 'breached')),
  since timestamptz not null,
  primary key (name, metric)
);
