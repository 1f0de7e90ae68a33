-- For a config that extends a base: the tenant's own document, and the base as it was. `document` is the two merged.
alter table configs add column extension json;

-- Users' own tokens. One with a run goes when that run, and all that carry on its work, have ended.
create table credentials (
  id uuid primary key,
  user_id text collate "C" not null references users on delete cascade,
  name text collate "C" not null,
  session_id uuid references sessions on delete cascade,
  run_id uuid,
  sealed text not null,
  expires_at timestamptz,
  unique nulls not distinct (user_id, name, run_id)
);
create index credentials_by_session on credentials (session_id) where session_id is not null;

-- jsonb refuses NUL and lone surrogates, so those are replaced first.
create index sessions_by_metadata on sessions
  using gin ((regexp_replace(metadata::text, '\\u(0000|d[89a-f][0-9a-f]{2})', '\\ufffd', 'g')::jsonb) jsonb_path_ops)
  where metadata::text <> '{}';
