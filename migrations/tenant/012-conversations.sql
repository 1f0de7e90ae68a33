alter table sessions
  add column channel text,
  -- These are an index of the journal, written with it.
  add column status text not null default 'open' check (status in ('open', 'escalated', 'taken_over', 'closed')),
  add column active_agent text,
  -- Why, by whom and when it was closed.
  add column closed json;

create index sessions_with_staff on sessions (status, id) where status in ('escalated', 'taken_over');
