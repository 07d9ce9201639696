-- Removes up to `most` entries from before the millisecond `first_kept`, and records the id of the last of them.
-- Returns how many it removed, and then each group's name with how many of them it had not acknowledged.
local first_kept, most = ARGV[1], ARGV[2]

local old = redis.call('XRANGE', feed, '-', '(' .. first_kept .. '-0', 'COUNT', most)
local reply = { #old }
if #old > 0 then
  local last, groups = old[#old][1], all_groups()
  for name, group in pairs(groups) do
    -- XTRIM leaves entries pending, and they would count in the receivers' backlogs.
    local pending = redis.call('XPENDING', feed, name, '-', last, group.pending)
    for _, entry in ipairs(pending) do
      redis.call('XACK', feed, name, entry[1])
    end
    reply[#reply + 1] = name
    reply[#reply + 1] = #pending + #redis.call('XRANGE', feed, '(' .. group['last-delivered-id'], last)
  end
  -- A full Redis allows XACK and XTRIM, and then the rest of a script that has written.
  redis.call('XTRIM', feed, 'MAXLEN', redis.call('XLEN', feed) - #old)
  redis.call('XGROUP', groups[TRIMMED] and 'SETID' or 'CREATE', feed, TRIMMED, last)
end
return reply
