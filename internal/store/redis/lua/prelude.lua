-- Shared by the scripts that write.
-- KEYS: heads, bodies, index, identities, sequence, then any tables that the effects name.
-- ARGV is read from left to right. A list is its length followed by its items.
local heads, bodies, index, identities, sequence = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local read = 0

local function arg()
  read = read + 1
  return ARGV[read]
end

local function list()
  local items = {}
  for i = 1, tonumber(arg()) do
    items[i] = ARGV[read + i]
  end
  read = read + #items
  return items
end

-- Lua's stack takes a few thousand arguments at most. Even, so that pairs stay together.
local SLICE = 2000

local function wide(command, key, args)
  for from = 1, #args, SLICE do
    redis.call(command, key, unpack(args, from, math.min(from + SLICE - 1, #args)))
  end
end

local function get(key, fields)
  local values = {}
  for from = 1, #fields, SLICE do
    local slice = redis.call('HMGET', key, unpack(fields, from, math.min(from + SLICE - 1, #fields)))
    for i = 1, #slice do
      values[from + i - 1] = slice[i]
    end
  end
  return values
end

-- All indexes share one sorted set, in byte order. A member is a cell (a term and a run of 256
-- sequence numbers) followed by one byte for each row of that run that is in the index.
local staleMembers, newMembers = {}, {}

local function takeCell(cell)
  local member = redis.call('ZRANGEBYLEX', index, '[' .. cell, '+', 'LIMIT', '0', '1')[1]
  if member and string.sub(member, 1, #cell) == cell then
    staleMembers[#staleMembers + 1] = member
    return string.sub(member, #cell + 1)
  end
  return ''
end

local function putCell(member)
  local n = #newMembers
  newMembers[n + 1], newMembers[n + 2] = '0', member
end

-- Writes the cells, then the effects: a count of tables to put into, each with its place in KEYS
-- and a list of field, value, ...; then the same for tables to add to.
local function finish()
  wide('ZREM', index, staleMembers)
  wide('ZADD', index, newMembers)
  for _ = 1, tonumber(arg()) do
    local key = KEYS[tonumber(arg())]
    wide('HSET', key, list())
  end
  for _ = 1, tonumber(arg()) do
    local key = KEYS[tonumber(arg())]
    local deltas = list()
    for i = 1, #deltas, 2 do
      if redis.call('HINCRBY', key, deltas[i], deltas[i + 1]) == 0 then
        redis.call('HDEL', key, deltas[i])
      end
    end
  end
end

