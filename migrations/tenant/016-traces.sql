-- The tools that a run has asked for, to filter by.
alter table runs add column tools text[] not null default '{}';

-- By text, since Postgres refuses to look into json that holds a NUL. The first "tool" of these events is their own.
update runs set tools = asked.tools
from (
  select run_id, array_agg(distinct tool) as tools
  from (
    select run_id, substring(body::text from '"tool":"([^"]*)"') as tool
    from events where type in ('call.started', 'call.refused', 'approval.requested')
  ) calls
  where tool ~ '^[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}$'
  group by run_id
) asked
where asked.run_id = runs.id;
