-- Writes a session, its audit and its events if its revision is as expected. Returns 1 if it did.
-- KEYS[3] is the feed.
local revision, record, entry, now, audit_key, audit = unpack(ARGV, 1, 6)

if not has_revision(revision) then
  return 0
end
-- A full or read-only Redis refuses only a script's first write, so either all of these are made or none.
for event = 7, #ARGV do
  redis.call('XADD', KEYS[3], '*', 'e', ARGV[event])
end
redis.call('SET', KEYS[2], record, 'PXAT', expiry_of(entry))
put_entry(entry, now)
put_audit(audit_key, audit, now)
if revision == '' then
  remove_expired(now, 8)
end
return 1
