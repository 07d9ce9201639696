-- Writes a state record, its events and perhaps a profile's version. Returns 1 if it did, TOO_MANY, or 0 if the record
-- or the version is not as expected.
local latest, versions, states, feed = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local most_profiles, profile, record, version = tonumber(ARGV[1]), ARGV[2], ARGV[3], tonumber(ARGV[4])
local name, value, previous = ARGV[5], ARGV[6], ARGV[7]
local TOO_MANY = -1

if (redis.call('HGET', states, name) or '') ~= previous then
  return 0
end
if profile ~= '' then
  -- The version -1 is no profile; see refuse_old_releases.lua.
  local last = math.max(redis.call('HGET', latest, profile) or 0, 0)
  local profiles = redis.call('HLEN', latest) - (redis.call('HGET', latest, 'default') == '-1' and 1 or 0)
  if last == 0 and profiles >= most_profiles then
    return TOO_MANY
  elseif version ~= last + 1 then
    return 0
  end
end
for event = 8, #ARGV do
  redis.call('XADD', feed, '*', 'e', ARGV[event])
end
if profile ~= '' then
  redis.call('HSET', versions, profile .. '/' .. version, record)
  redis.call('HSET', latest, profile, version)
end
redis.call('HSET', states, name, value)
return 1
