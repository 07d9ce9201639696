-- Stores a profile's next version, and returns its number or TOO_MANY.
local version = next_version()
if version ~= TOO_MANY then
  add_version(version)
end
return version
