-- Returns how many members have one of the prefixes and a position from `low` on. If it had to remove expired
-- sessions first, it returns nil and is to be run again.
local now, low, prefixes = unpack(ARGV)

if remove_expired(now, 200) then
  return nil
end
local count = 0
for prefix in string.gmatch(prefixes, '[^,]+') do
  count = count + redis.call('ZLEXCOUNT', index, '[' .. prefix .. low, '(' .. prefix .. '~')
end
return count
