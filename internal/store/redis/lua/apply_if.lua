-- Makes the effects if one field's value is as expected.
-- ARGV: the table's place in KEYS; the field; the expected value (empty for none); the effects.
-- Returns {1} if it did, and otherwise {0}.
local key = KEYS[tonumber(arg())]
local field = arg()
if (redis.call('HGET', key, field) or '') ~= arg() then
  return {0}
end
useReserve()
finish()
return {1}
