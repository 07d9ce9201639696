-- Moves a session from release 0.1.0's indexes, KEYS[3] to KEYS[5], if its revision is as expected.
-- `entry` is empty if the session no longer exists.
local revision, entry, now, old_entry, old_position = unpack(ARGV)

if has_revision(revision) then
  -- A full Redis allows ZREM, and then the rest of a script that has written.
  redis.call('ZREM', KEYS[3], old_entry)
  redis.call('ZREM', KEYS[4], old_position)
  redis.call('ZREM', KEYS[5], old_position)
  if entry ~= '' then
    put_entry(entry, now)
  end
end
