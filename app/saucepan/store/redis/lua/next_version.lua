-- Shared by the scripts that add a profile's version.
local latest, versions = KEYS[1], KEYS[2]
local most_profiles, profile, record = tonumber(ARGV[1]), ARGV[2], ARGV[3]
local TOO_MANY = -1

-- The version -1 is no profile; see refuse_old_releases.lua.
local function next_version()
  local version = math.max(redis.call('HGET', latest, profile) or 0, 0)
  local profiles = redis.call('HLEN', latest) - (redis.call('HGET', latest, 'default') == '-1' and 1 or 0)
  if version == 0 and profiles >= most_profiles then
    return TOO_MANY
  end
  return version + 1
end

local function add_version(version)
  redis.call('HSET', versions, profile .. '/' .. version, record)
  redis.call('HSET', latest, profile, version)
end

