-- When a Slack channel may next be posted to, and a workspace next be shown a draft. All processes share these rates.
create table slack_turns (
  key text collate "C" primary key,
  next_at timestamptz not null
);
