-- Returns 1 if the session has the expected revision and `member` is not one of its own. With `repair`, removes it.
-- `entry` is empty if the session does not exist.
local revision, entry, now, repair, id, member = unpack(ARGV)

if not has_revision(revision) or not redis.call('ZSCORE', index, member) then
  return 0
end
if entry == '' then
  -- An expired session's members are no fault: later writes and lists remove them.
  local indexed = indexed_entry(id)
  entry = indexed and tonumber(expiry_of(indexed)) <= now + 1000 and indexed or ''
end
for _, own in ipairs(entry ~= '' and members_of(entry) or {}) do
  if member == own then
    return 0
  end
end
if repair == '1' then
  redis.call('ZREM', index, member)
end
return 1
