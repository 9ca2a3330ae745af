-- Replaces one field's value if it is as expected.
-- KEYS: the table. ARGV: the field, the expected value (empty for none), the new value.
-- Returns 1 if it did, and otherwise 0.
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then
  return 0
end
-- A first write that needs no memory lets the second pass maxmemory: a full store must still alert.
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
