-- Shared by the scripts on one stream of the feed.
local feed = KEYS[1]

-- This consumer group reads nothing. Its position is the id of the last entry that was trimmed, which keeps that id in
-- the stream's own key.
local TRIMMED = 'trimmed'

-- Returns the fields that XINFO gives for each consumer group, by its name.
local function all_groups()
  local groups = {}
  for _, flat in ipairs(redis.call('EXISTS', feed) == 1 and redis.call('XINFO', 'GROUPS', feed) or {}) do
    local group = {}
    for place = 1, #flat, 2 do
      group[flat[place]] = flat[place + 1]
    end
    groups[group.name] = group
  end
  return groups
end

local function find_group(name)
  return all_groups()[name]
end

local function entries_after(id, count)
  return redis.call('XRANGE', feed, '(' .. id, '+', 'COUNT', count)
end

