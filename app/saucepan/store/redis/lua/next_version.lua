-- Shared by the scripts that add a profile's version.
local latest, versions = KEYS[1], KEYS[2]
local most_profiles, profile, record = tonumber(ARGV[1]), ARGV[2], ARGV[3]
local TOO_MANY = -1

local function next_version()
  local version = redis.call('HGET', latest, profile)
  if not version and redis.call('HLEN', latest) >= most_profiles then
    return TOO_MANY
  end
  return (version or 0) + 1
end

local function add_version(version)
  redis.call('HSET', versions, profile .. '/' .. version, record)
  redis.call('HSET', latest, profile, version)
end

