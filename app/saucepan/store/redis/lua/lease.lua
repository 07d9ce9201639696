-- Takes, renews or with 0 milliseconds releases a lease. Returns 0 if another holder has it.
local lease, holder, milliseconds = KEYS[1], ARGV[1], ARGV[2]

if (redis.call('GET', lease) or holder) ~= holder then
  return 0
end
if milliseconds == '0' then
  redis.call('DEL', lease)
else
  redis.call('SET', lease, holder, 'PX', milliseconds)
end
return 1
