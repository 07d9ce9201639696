-- Shared by the scripts that write an audit. The last of KEYS is the shard's audits: a sorted set whose members all
-- have score 0, so that they sort as text. Each audit has two members, and NUMBER is 16 digits that grow with each write:
--
--   k KEY NUMBER        by key, for finding the other member
--   n NUMBER RECORD     in the order of their last change
local function put_audit(key, record, now)
  if key == '' then
    return
  end
  local audits = KEYS[#KEYS]
  local last = redis.call('ZREVRANGEBYLEX', audits, '(o', '[n ', 'LIMIT', '0', '1')[1]
  -- The time keeps the numbers past every reader's cursor, even if Redis has lost its data.
  local number = string.format('%016.0f', math.max(last and string.sub(last, 3, 18) + 1 or 0, now * 1000))
  local old = redis.call('ZRANGEBYLEX', audits, '[k ' .. key .. ' ', '(k ' .. key .. '!', 'LIMIT', '0', '1')[1]
  redis.call('ZADD', audits, '0', 'k ' .. key .. ' ' .. number, '0', 'n ' .. number .. ' ' .. record)
  if old then
    local prefix = 'n ' .. string.sub(old, -16)
    redis.call('ZREM', audits, old, unpack(redis.call('ZRANGEBYLEX', audits, '[' .. prefix, '(' .. prefix .. '!')))
  end
end

