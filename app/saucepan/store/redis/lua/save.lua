-- Writes a session, its audit, its counters and its events if its revision is as expected. Returns 1 if it did.
-- After the index and the session, KEYS has those of the feed, the counters and the audits that are written.
local revision, record, entry, now, audit_key, audit, counter_row, counter_change = unpack(ARGV, 1, 8)

-- A row of counters is whole numbers with spaces between them.
local function add_to_counters(key)
  local stored, sums = string.gmatch(redis.call('HGET', key, counter_row) or '', '%S+'), {}
  for change in string.gmatch(counter_change, '%S+') do
    local sum = stored() or '0'
    sums[#sums + 1] = change == '0' and sum or string.format('%.0f', sum + change)
  end
  redis.call('HSET', key, counter_row, table.concat(sums, ' '))
end

if not has_revision(revision) then
  return 0
end
-- A full or read-only Redis refuses only a script's first write, so either all of these are made or none.
for event = 9, #ARGV do
  redis.call('XADD', KEYS[3], '*', 'e', ARGV[event])
end
redis.call('SET', KEYS[2], record, 'PXAT', expiry_of(entry))
put_entry(entry, now)
put_audit(audit_key, audit, now)
if counter_row ~= '' then
  add_to_counters(KEYS[#ARGV > 8 and 4 or 3])
end
if revision == '' then
  remove_expired(now, 8)
end
return 1
