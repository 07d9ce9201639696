-- Removes the entries from before the millisecond `first_kept`, and records the id of the last of them.
local first_kept = ARGV[1]

local last = redis.call('XREVRANGE', feed, '(' .. first_kept .. '-0', '-', 'COUNT', 1)[1]
if last then
  local action = find_group(TRIMMED) and 'SETID' or 'CREATE'
  -- A full Redis allows XTRIM, and then the rest of a script that has written.
  redis.call('XTRIM', feed, 'MINID', first_kept)
  redis.call('XGROUP', action, feed, TRIMMED, last[1])
  -- XTRIM leaves entries pending, and they would count in the receivers' backlogs.
  for name, group in pairs(all_groups()) do
    for _, pending in ipairs(redis.call('XPENDING', feed, name, '-', last[1], group.pending)) do
      redis.call('XACK', feed, name, pending[1])
    end
  end
end
