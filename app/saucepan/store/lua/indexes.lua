-- Shared by the scripts on sessions. KEYS[1] is the shard's expiry set. The indexes' names follow from an
-- entry; they share its hash tag, so a cluster keeps them on this node.
local expiry = KEYS[1]
local prefix = string.sub(expiry, 1, -7) .. 'i:'

local function indexes_of(entry)
  local state, profile, position = string.match(entry, '^(%S+) (%S+) (%S+)$')
  return prefix .. state .. ':', prefix .. state .. ':' .. profile, position
end

local function unindex(entry)
  local all, own, position = indexes_of(entry)
  redis.call('ZREM', all, position)
  redis.call('ZREM', own, position)
  redis.call('ZREM', expiry, entry)
end

local function shed(now, most)
  for _, entry in ipairs(redis.call('ZRANGEBYSCORE', expiry, '-inf', '(' .. now, 'LIMIT', 0, most)) do
    unindex(entry)
  end
end
