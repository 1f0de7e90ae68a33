-- A user's account at an MCP server. `server` is the tool's name in the config. `sealed` has the tokens, and opens only
-- for the address and OAuth settings that the user agreed to.
create table mcp_connections (
  id uuid primary key,
  user_id text collate "C" not null references users on delete cascade,
  server text collate "C" not null,
  url text not null,
  issuer text not null,
  scopes text[] not null,
  -- A digest of that address and those settings.
  binding text not null,
  sealed text not null,
  -- Until then, one process has the sole right to spend the refresh token.
  refreshing_until timestamptz,
  created_at timestamptz not null default now(),
  unique (user_id, server)
);

-- A link that a waiting call has handed out. `binding` is a digest of that address and those settings.
create table mcp_consents (
  id uuid primary key,
  call_id text not null unique,
  user_id text collate "C" not null references users on delete cascade,
  server text collate "C" not null,
  binding text not null,
  sealed text not null,
  -- Set by the browser that comes back with an answer, so that its code is exchanged once.
  answered boolean not null default false,
  expires_at timestamptz not null
);
create index mcp_consents_by_user on mcp_consents (user_id, server);

-- What an authorization server gave this tenant when it registered. `key` is a digest of what was registered, and where.
create table mcp_clients (
  key text primary key,
  sealed text not null,
  expires_at timestamptz not null
);
