-- Shared by the scripts on sessions. KEYS[1] is the shard's index: one sorted set whose members all have score 0, so
-- that they sort as text. A session's entry is "ID CREATED STATE PROFILE VERSION EXPIRES", and gives five members:
--
--   n ENTRY                               by id, for search and for finding a session's other members
--   x EXPIRES ID                          by time of expiry
--   a STATE CREATED-ID                    by state
--   p PROFILE STATE CREATED-ID            by profile
--   v PROFILE VERSION STATE CREATED-ID    by profile version
--
-- EXPIRES is 13 digits of milliseconds. Numbers go to redis.call as strings, which saves formatting them.
local index = KEYS[1]

local function members_of(entry)
  local id, created, state, profile, version, expires = string.match(entry, '^(%S+) (%S+) (%S+) (%S+) (%S+) (%S+)$')
  local tail = ' ' .. state .. ' ' .. created .. '-' .. id
  return { 'n ' .. entry, 'x ' .. expires .. ' ' .. id, 'a' .. tail, 'p ' .. profile .. tail,
    'v ' .. profile .. ' ' .. version .. tail }
end

local function expiry_of(entry)
  return string.sub(entry, -13)
end

-- Returns the entry that the index has for an id, or nil.
local function indexed_entry(id)
  local member = redis.call('ZRANGEBYLEX', index, '[n ' .. id .. ' ', '(n ' .. id .. '!', 'LIMIT', '0', '1')[1]
  return member and string.sub(member, 3)
end

-- Returns whether the session at KEYS[2] has that revision, which is empty for no session.
local function has_revision(revision)
  return redis.call('GETRANGE', KEYS[2], '1', '8') == revision
end

-- Puts an entry in place of the one that its id had. It adds before it removes, so the index is never empty.
local function put_entry(entry, now)
  local old, new = indexed_entry(string.match(entry, '^%S+')), members_of(entry)
  redis.call('ZADD', index, '0', new[1], '0', new[2], '0', new[3], '0', new[4], '0', new[5])
  if old and old ~= entry then
    local outdated = {}
    for place, member in ipairs(members_of(old)) do
      if member ~= new[place] then
        outdated[#outdated + 1] = member
      end
    end
    redis.call('ZREM', index, unpack(outdated))
  end
  -- The index outlives its last session by a little, so that an idle tenant's is removed.
  local life = math.max(expiry_of(entry) - now, 1)
  if redis.call('PTTL', index) < life then
    redis.call('PEXPIRE', index, string.format('%.0f', life * 1.1 + 1000))
  end
end

-- Removes the members of up to `most` expired sessions, and returns whether it removed any. It may empty the index.
local function remove_expired(now, most)
  local expired = {}
  for _, member in ipairs(redis.call('ZRANGEBYLEX', index, '[x ', '(x ' .. now, 'LIMIT', '0', most)) do
    local expires, id = string.match(member, '^x (%S+) (%S+)$')
    local entry = indexed_entry(id)
    for _, each in ipairs(entry and expiry_of(entry) == expires and members_of(entry) or { member }) do
      expired[#expired + 1] = each
    end
  end
  -- A read must succeed even where Redis refuses this write.
  return #expired > 0 and type(redis.pcall('ZREM', index, unpack(expired))) == 'number'
end

