-- Returns how many entries a group has not acknowledged, and the id of the oldest.
local name = ARGV[1]
local COUNTED = 1000

local group = find_group(name)
if not group then
  return { 0, '' }
end
local unread = entries_after(group['last-delivered-id'], COUNTED)
local count = #unread
if count == COUNTED and group.lag then
  -- Redis 6 gives no lag, and later versions do not always know it. The count is then a lower bound.
  count = math.max(count, math.min(group.lag, redis.call('XLEN', feed)))
end
local oldest = group.pending > 0 and redis.call('XPENDING', feed, name)[2] or unread[1] and unread[1][1]
return { group.pending + count, oldest or '' }
