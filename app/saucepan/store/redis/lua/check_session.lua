-- Returns 1 if the session has the expected revision and lacks one of its members. With `repair`, adds them.
local revision, entry, now, repair = unpack(ARGV)

if has_revision(revision) then
  for _, member in ipairs(members_of(entry)) do
    if not redis.call('ZSCORE', index, member) then
      if repair == '1' then
        put_entry(entry, now)
      end
      return 1
    end
  end
end
return 0
