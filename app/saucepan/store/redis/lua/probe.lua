-- Fails if Redis would refuse a round. KEYS[1] never exists, so nothing is written.
local key = KEYS[1]

redis.call('SET', key, '', 'XX')
local needed = {
  { 'GET', key }, { 'GETRANGE', key, 0, 0 }, { 'PTTL', key }, { 'PEXPIRE', key, 1 }, { 'SADD', key, '' },
  { 'ZADD', key, 0, '' }, { 'ZREM', key, '' }, { 'ZRANGEBYLEX', key, '-', '+' }, { 'XADD', key, '*', 'e', '' },
  { 'HGET', key, '' },
}
-- Redis 6 cannot check a permission without using it.
for _, command in ipairs(redis.acl_check_cmd and needed or {}) do
  if not redis.acl_check_cmd(unpack(command)) then
    return redis.error_reply('NOPERM this user may not run ' .. command[1])
  end
end
