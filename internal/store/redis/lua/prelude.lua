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
-- A sparse index has a member for each row instead, which can be added or removed without a lookup.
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

-- Redis lets a script pass maxmemory once it has made a write that needs no memory. So replays,
-- drops and alerts go on even when something else has used up the reserve.
local function useReserve()
  redis.call('HDEL', sequence, '')
end

local effects = {}

function effects.put(key, entries)
  wide('HSET', key, entries)
end

function effects.remove(key, fields)
  wide('HDEL', key, fields)
end

function effects.clear(key)
  redis.call('UNLINK', key)
end

function effects.add(key, deltas, dependent)
  for i = 1, #deltas, 2 do
    if redis.call('HINCRBY', key, deltas[i], deltas[i + 1]) == 0 then
      redis.call('HDEL', key, deltas[i])
      if dependent then
        redis.call('HDEL', dependent, deltas[i])
      end
    end
  end
end

function effects.raise(key, entries)
  for i = 1, #entries, 2 do
    local stored = tonumber(redis.call('HGET', key, entries[i]) or '')
    if not stored or stored < tonumber(entries[i + 1]) then
      redis.call('HSET', key, entries[i], entries[i + 1])
    end
  end
end

function effects.append(key, values)
  for i = 1, #values do
    redis.call('HSET', key, string.format('%d', redis.call('HINCRBY', key, 'last', 1)), values[i])
  end
end

-- Writes the cells, then the effects, which are the rest of ARGV. Each is its name, the places in
-- KEYS of its table and of that one's dependent (or 0), and a list.
local function finish()
  wide('ZREM', index, staleMembers)
  wide('ZADD', index, newMembers)
  while read < #ARGV do
    local effect = effects[arg()]
    local key = KEYS[tonumber(arg())]
    local dependent = KEYS[tonumber(arg())]
    effect(key, list(), dependent)
  end
end

