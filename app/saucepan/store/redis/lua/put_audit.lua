put_audit(unpack(ARGV))
