-- Shared by the scripts that write.
-- KEYS: heads, bodies, index, identities, sequence, firsts, large bodies, then any tables that the effects name.
-- ARGV is read from left to right. A list is its length followed by its items.
local heads, bodies, index, identities, sequence, firsts, largeBodies = unpack(KEYS, 1, 7)
local read = 0

local function arg()
  read = read + 1
  return ARGV[read]
end

-- Lua's stack takes a few thousand arguments at most. Even, so that pairs stay together.
local SLICE = 2000

-- Passes over a list, and returns where in ARGV it starts and ends. The long ones are not copied.
local function span()
  local length = tonumber(arg())
  read = read + length
  return read - length + 1, read
end

local function list()
  local items, from, to = {}, span()
  for i = from, to do
    items[i - from + 1] = ARGV[i]
  end
  return items
end

local function wide(command, key, args, first, last)
  last = last or #args
  for from = first or 1, last, SLICE do
    redis.call(command, key, unpack(args, from, math.min(from + SLICE - 1, last)))
  end
end

local function get(key, fields)
  local values = #fields > 0 and redis.call('HMGET', key, unpack(fields, 1, math.min(SLICE, #fields))) or {}
  for from = SLICE + 1, #fields, SLICE do
    local slice = redis.call('HMGET', key, unpack(fields, from, math.min(from + SLICE - 1, #fields)))
    for i = 1, #slice do
      values[from + i - 1] = slice[i]
    end
  end
  return values
end

-- Takes a list of number, body, ... SMALL_BODY is set in front of this file.
local function putBodies(args, areNew)
  local small, large, smallRows, largeRows = args, {}, {}, {}
  local hasLarge = false
  for i = 2, #args, 2 do
    hasLarge = hasLarge or #args[i] > SMALL_BODY
  end
  if hasLarge or not areNew then
    small = {}
    for i = 2, #args, 2 do
      local to, rows = small, smallRows
      if #args[i] > SMALL_BODY then
        to, rows = large, largeRows
      end
      local n = #to
      to[n + 1], to[n + 2], rows[#rows + 1] = args[i - 1], args[i], args[i - 1]
    end
  end
  wide('HSET', bodies, small)
  wide('HSET', largeBodies, large)
  if not areNew then
    wide('HDEL', bodies, largeRows)
    wide('HDEL', largeBodies, smallRows)
  end
end

-- All indexes share one sorted set, in byte order. A member is a cell (a term and a run of 256
-- sequence numbers) followed by one byte for each row of that run that is in the index.
-- A sparse index has a member for each row instead, which can be added or removed without a lookup.
-- Most subjects of sparse indexes have one row only. So the first is kept in firsts, under its subject,
-- where it counts for every state and never has to move.
local staleMembers, newMembers = {}, {}

-- A sound cell has one member at most. Taking all that there are is how a repair mends any other.
local function takeCell(cell)
  local slots, nextCell = '', string.sub(cell, 1, -2) .. string.char(string.byte(cell, -1) + 1)
  for _, member in ipairs(redis.call('ZRANGEBYLEX', index, '[' .. cell, '(' .. nextCell)) do
    staleMembers[#staleMembers + 1] = member
    slots = slots .. string.sub(member, #cell + 1)
  end
  return slots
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

function effects.put(key, from, to)
  wide('HSET', key, ARGV, from, to)
end

function effects.remove(key, from, to)
  wide('HDEL', key, ARGV, from, to)
end

function effects.clear(key)
  redis.call('UNLINK', key)
end

function effects.add(key, from, to, dependent)
  for i = from, to, 2 do
    if redis.call('HINCRBY', key, ARGV[i], ARGV[i + 1]) == 0 then
      redis.call('HDEL', key, ARGV[i])
      if dependent then
        redis.call('HDEL', dependent, ARGV[i])
      end
    end
  end
end

function effects.raise(key, from, to)
  for i = from, to, 2 do
    local stored = tonumber(redis.call('HGET', key, ARGV[i]) or '')
    if not stored or stored < tonumber(ARGV[i + 1]) then
      redis.call('HSET', key, ARGV[i], ARGV[i + 1])
    end
  end
end

function effects.append(key, from, to)
  for i = from, to do
    redis.call('HSET', key, string.format('%d', redis.call('HINCRBY', key, 'last', 1)), ARGV[i])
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
    local from, to = span()
    effect(key, from, to, dependent)
  end
end

