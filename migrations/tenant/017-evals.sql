create table evals (
  id uuid primary key,
  name json not null,
  kind text not null check (kind in ('cases', 'traffic')),
  -- What each side is: a config, or a window of traffic and how that is scored.
  plan json not null,
  created_at timestamptz not null default now()
);

-- One case under one config, or one recorded run. It is made with its eval, and scored later.
create table trials (
  eval_id uuid not null references evals on delete cascade,
  number integer not null,
  side smallint not null,
  -- Whose words it may hold, so that an erasure takes it. A case can name a user who has no row.
  user_id text collate "C" not null,
  run_id uuid references runs on delete cascade,
  eval_case json,
  claimed_at timestamptz,
  passed boolean,
  score json,
  detail json,
  primary key (eval_id, number)
);
create index trials_by_user on trials (user_id);
create index trials_by_run on trials (run_id) where run_id is not null;
