alter table arreio.tenants
  add column caps json not null default '{}',
  -- A copy of what the tenant's present config says, so that a base's tenants are found without visiting each.
  add column base text,
  add column base_version integer;

create table arreio.bases (
  name text collate "C" not null,
  version integer not null,
  document json not null,
  created_at timestamptz not null default now(),
  primary key (name, version)
);

-- The operator's own, which bases may name.
create table arreio.secrets (
  name text collate "C" primary key,
  sealed text not null,
  updated_at timestamptz not null default now()
);
