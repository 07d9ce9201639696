-- Writes a session if its revision is as expected (empty for a new one). Returns 1 if it did.
local key = KEYS[2]
local revision, record, expires, now, entry, old_entry = unpack(ARGV)

if redis.call('GETRANGE', key, 1, 8) ~= revision then
  return 0
end
-- A full Redis refuses only a script's first write, so this one comes first.
redis.call('SET', key, record, 'PXAT', expires)

local all, own, position = indexes_of(entry)
if entry ~= old_entry then
  if old_entry ~= '' then
    unindex(old_entry)
  end
  redis.call('ZADD', all, 0, position)
  redis.call('ZADD', own, 0, position)
end
redis.call('ZADD', expiry, expires, entry)

-- An index outlives its last session by a little, so that an idle tenant leaves nothing behind.
local life = math.max(expires - now, 1)
for _, index in ipairs({ all, own, expiry }) do
  if redis.call('PTTL', index) < life then
    redis.call('PEXPIRE', index, string.format('%.0f', life * 1.1 + 1000))
  end
end

if old_entry == '' then
  shed(now, 8)
end
return 1
