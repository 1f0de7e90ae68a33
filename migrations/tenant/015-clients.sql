-- When the token that last set a user's roles was issued, in seconds since 1970.
alter table users add column roles_claimed_at double precision;

-- A client of the OpenAI API has no id for its conversation, so that is known by a digest of its text.
create table completions (
  session_id uuid primary key references sessions on delete cascade,
  -- The last request, and the key under which its message was sent: a retry goes there again.
  asked text not null,
  key text not null,
  -- The conversation after the last answer: the next message goes on from it.
  answered text,
  at timestamptz not null default now()
);
create index completions_asked on completions (asked);
create index completions_answered on completions (answered);
