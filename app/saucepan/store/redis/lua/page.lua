-- Returns positions from `low` up to but not including `high`, among them the newest `limit` that have a prefix.
local now, high, low, limit, prefixes = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]

local found = {}
for prefix in string.gmatch(prefixes, '[^,]+') do
  local members = redis.call('ZREVRANGEBYLEX', index, '(' .. prefix .. high, '[' .. prefix .. low, 'LIMIT', 0, limit)
  for _, member in ipairs(members) do
    found[#found + 1] = string.sub(member, #prefix + 1)
  end
  if #members == limit then
    -- Nothing older than this can be among the newest.
    low = found[#found]
  end
end
remove_expired(now, 200)
return table.concat(found, ' ')
