-- Writes a session and its events if its revision is as expected. Returns 1 if it did. KEYS[3] is the feed.
local revision, record, entry, now = unpack(ARGV, 1, 4)

if not has_revision(revision) then
  return 0
end
-- A full or read-only Redis refuses only a script's first write, so either all of these are made or none.
for event = 5, #ARGV do
  redis.call('XADD', KEYS[3], '*', 'e', ARGV[event])
end
redis.call('SET', KEYS[2], record, 'PXAT', expiry_of(entry))
put_entry(entry, now)
if revision == '' then
  remove_expired(now, 8)
end
return 1
