-- Stores a profile's next version and returns its number, or 0 if a new name would be one too many.
local latest, versions = KEYS[1], KEYS[2]
local name, record, most = ARGV[1], ARGV[2], tonumber(ARGV[3])

if redis.call('HEXISTS', latest, name) == 0 and redis.call('HLEN', latest) >= most then
  return 0
end
local version = redis.call('HINCRBY', latest, name, 1)
redis.call('HSET', versions, name .. '/' .. version, record)
return version
