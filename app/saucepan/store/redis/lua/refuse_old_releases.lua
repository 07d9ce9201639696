-- Earlier releases read a profile before they begin a session, and refuse a record of a newer format with a clear
-- message. While `default` has no version they would find no record, so this gives it the version -1, which we ignore.
local latest, versions, format_byte = KEYS[1], KEYS[2], ARGV[1]

if not redis.call('HGET', latest, 'default') then
  redis.call('HSET', versions, 'default/-1', format_byte)
  redis.call('HSET', latest, 'default', '-1')
end
