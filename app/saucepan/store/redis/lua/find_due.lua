-- Returns the ids of up to `count` entries that a group could claim. A missing group is created at the millisecond
-- `start`. If that is not given, the script returns the server's time in milliseconds instead.
local name, due_idle, count, start = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

local group, ids = find_group(name), {}
if not group then
  if not start then
    local time = redis.call('TIME')
    return time[1] * 1000 + math.floor(time[2] / 1000)
  end
  redis.call('XGROUP', 'CREATE', feed, name, start .. '-0', 'MKSTREAM')
  group = find_group(name)
end
for _, pending in ipairs(redis.call('XPENDING', feed, name, 'IDLE', due_idle, '-', '+', count)) do
  ids[#ids + 1] = pending[1]
end
for _, entry in ipairs(#ids < count and entries_after(group['last-delivered-id'], count - #ids) or {}) do
  ids[#ids + 1] = entry[1]
end
return ids
