-- Returns positions between two bounds from the indexes named, among them the shard's newest `limit`.
local now, high, low, limit = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
shed(now, 200)

local found = {}
for i = 5, #ARGV do
  local positions = redis.call('ZREVRANGEBYLEX', prefix .. ARGV[i], high, low, 'LIMIT', 0, limit)
  found[#found + 1] = table.concat(positions, ' ')
  if #positions == limit then
    -- Nothing older than this can make the page.
    low = '(' .. positions[limit]
  end
end
return table.concat(found, ' ')
