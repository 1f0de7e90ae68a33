-- The files that a session's code keeps between calls.
create table workspace_files (
  session_id uuid not null references sessions on delete cascade,
  path text collate "C" not null,
  content bytea not null,
  primary key (session_id, path)
);

-- Written with a call's changes to those files, so that a call which is repeated after a crash makes none.
create table code_results (
  session_id uuid not null references sessions on delete cascade,
  call_id text not null,
  result json not null,
  primary key (session_id, call_id)
);
