-- Deletes a session and writes its audit and its events if its revision is as expected. Returns 1 if it did.
-- KEYS[3] is the feed.
local revision, id, now, audit_key, audit = unpack(ARGV, 1, 5)

if not has_revision(revision) then
  return 0
end
if #ARGV > 5 and redis.acl_check_cmd and not redis.acl_check_cmd('XADD', KEYS[3], '*', 'e', '') then
  return redis.error_reply('NOPERM this user may not run XADD')
end
local entry = indexed_entry(id)
-- A full Redis allows DEL, and then the rest of a script that has written.
redis.call('DEL', KEYS[2])
for event = 6, #ARGV do
  redis.call('XADD', KEYS[3], '*', 'e', ARGV[event])
end
put_audit(audit_key, audit, now)
if entry then
  redis.call('ZREM', index, unpack(members_of(entry)))
end
return 1
