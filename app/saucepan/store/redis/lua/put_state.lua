-- Writes a state record, its events and perhaps a profile's version. Returns 1 if it did, TOO_MANY, or 0 if the record
-- or the version is not as expected.
local states, feed = KEYS[3], KEYS[4]
local version, name, value, previous = tonumber(ARGV[4]), ARGV[5], ARGV[6], ARGV[7]

if (redis.call('HGET', states, name) or '') ~= previous then
  return 0
end
if profile ~= '' and next_version() ~= version then
  return next_version() == TOO_MANY and TOO_MANY or 0
end
for event = 8, #ARGV do
  redis.call('XADD', feed, '*', 'e', ARGV[event])
end
if profile ~= '' then
  add_version(version)
end
redis.call('HSET', states, name, value)
return 1
