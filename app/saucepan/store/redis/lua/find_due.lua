-- Returns the ids of up to `count` entries that a group could claim. A new group starts `age` milliseconds ago.
local name, due_idle, count, age = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

local group, ids = find_group(name), {}
if not group then
  local time = redis.call('TIME')
  local start = time[1] * 1000 + math.floor(time[2] / 1000) - age - 2
  redis.call('XGROUP', 'CREATE', feed, name, string.format('%.0f-0', start), 'MKSTREAM')
  group = find_group(name)
end
for _, pending in ipairs(redis.call('XPENDING', feed, name, 'IDLE', due_idle, '-', '+', count)) do
  ids[#ids + 1] = pending[1]
end
for _, entry in ipairs(#ids < count and entries_after(group['last-delivered-id'], count - #ids) or {}) do
  ids[#ids + 1] = entry[1]
end
return ids
