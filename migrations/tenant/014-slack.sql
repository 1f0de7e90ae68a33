-- When each Slack channel may next show a draft. Slack limits edits per workspace, so all processes share this.
create table slack_drafts (
  channel text primary key,
  next_at timestamptz not null
);
