-- Returns {name, version, record} for one name and version (empty for the latest), or for every name's latest.
local latest, versions = KEYS[1], KEYS[2]

local found = {}
for _, name in ipairs(ARGV[1] and { ARGV[1] } or redis.call('HKEYS', latest)) do
  local version = ARGV[2] ~= '' and ARGV[2] or redis.call('HGET', latest, name)
  local record = version and redis.call('HGET', versions, name .. '/' .. version)
  if record then
    found[#found + 1] = { name, version, record }
  end
end
return found
