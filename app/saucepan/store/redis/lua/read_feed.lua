-- Returns the id of the last trimmed entry, and then the id and record of up to `count` entries past `after`.
local after, count, will_wait = unpack(ARGV)

local trimmed = find_group(TRIMMED)
local reply = { trimmed and trimmed['last-delivered-id'] or '0-0' }
for _, entry in ipairs(entries_after(after, count)) do
  reply[#reply + 1] = entry[1]
  reply[#reply + 1] = entry[2][2]
end
if will_wait == '1' and #reply > 1 then
  -- WAIT covers what came before the connection's last write. These two writes change nothing, and work when full.
  redis.call('PEXPIRE', feed, 86400000)
  redis.call('PERSIST', feed)
end
return reply
