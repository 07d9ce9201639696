-- For wrk: debates of three rounds. Replies may come in any order, so a session's next round is queued only
-- once its last has been answered. The echo baseline names no session, and gets the same bodies in turn.
local agents = '[{"answer":"A","entropy":0.31},{"answer":"A","entropy":0.27},{"answer":"B","entropy":0.42}]'
local headers = { ["Content-Type"] = "application/json" }
local waiting, begun, run = {}, 0, ""

function init(arguments)
  run = arguments[1]
end

function request()
  local id, round
  if #waiting > 0 then
    id, round = unpack(table.remove(waiting))
  else
    begun = begun + 1
    id, round = run .. begun, 1
  end
  return wrk.format("POST", "/v1/sessions/" .. id .. "/rounds", headers, '{"round":' .. round .. ',"agents":' .. agents .. "}")
end

function response(status, _, body)
  local round = tonumber(body:match('"round":(%d+)'))
  if status == 200 and round < 3 then
    table.insert(waiting, { body:match('"session":"([^"]+)"') or "echo", round + 1 })
  end
end
