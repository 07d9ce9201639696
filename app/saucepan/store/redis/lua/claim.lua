-- Claims up to `count` entries for a group, retries first, and returns {id, record, attempt} for each.
local feed = KEYS[1]
local group, consumer, due_idle, count, leased_idle = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]

local claimed = {}
local function lease(entry, attempt)
  redis.call('XCLAIM', feed, group, consumer, 0, entry[1], 'IDLE', leased_idle, 'RETRYCOUNT', attempt, 'JUSTID')
  claimed[#claimed + 1] = { entry[1], entry[2][2], attempt }
end

for _, pending in ipairs(redis.call('XPENDING', feed, group, 'IDLE', due_idle, '-', '+', count)) do
  local id, attempts = pending[1], pending[4]
  local entry = redis.call('XRANGE', feed, id, id)[1]
  if entry then
    lease(entry, attempts + 1)
  else
    -- It has been trimmed.
    redis.call('XACK', feed, group, id)
  end
end
if #claimed < count then
  local new = redis.call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', count - #claimed, 'STREAMS', feed, '>')
  for _, entry in ipairs(new and new[1][2] or {}) do
    lease(entry, 1)
  end
end
return claimed
