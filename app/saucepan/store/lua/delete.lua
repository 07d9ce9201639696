-- Deletes a session if its revision is as expected. Returns 1 if it did.
local revision, entry = unpack(ARGV)

if redis.call('GETRANGE', KEYS[2], 1, 8) ~= revision then
  return 0
end
redis.call('DEL', KEYS[2])
unindex(entry)
return 1
