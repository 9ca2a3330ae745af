-- Adds rows under consecutive sequence numbers.
-- ARGV: the time; lists of identities, heads and bodies; a list of term, rows, ... where rows is
-- two bytes for each place in the batch; a list of alias, place, ...; the effects.
-- Returns {1, first sequence number, stored time}, or, having written nothing, 0 followed by the
-- sequence number that holds each identity, or 0.
local now = tonumber(arg())
local newIdentities, newHeads, newBodies, postings, aliases = list(), list(), list(), list(), list()
local count = #newIdentities

local holders = get(identities, newIdentities)
for i = 1, count do
  if holders[i] then
    local taken = {0}
    for j = 1, count do
      taken[j + 1] = holders[j] and tonumber(holders[j]) or 0
    end
    return taken
  end
end

local state = redis.call('HMGET', sequence, 'last', 'at')
local last = state[1] and tonumber(state[1]) or 0
local at = math.max(now, state[2] and tonumber(state[2]) or 0)
local stamp = string.format('%012x%08x', at, 0)

local identityArgs, headArgs, bodyArgs, runOf, slotOf = {}, {}, {}, {}, {}
local run
for i = 1, count do
  local seq = last + i
  local field, slot = string.format('%d', seq), seq % 256
  if i == 1 or slot == 0 then
    run = string.format('%08x', (seq - slot) / 256)
  end
  runOf[i], slotOf[i] = run, string.char(slot)
  identityArgs[2 * i - 1], identityArgs[2 * i] = newIdentities[i], field
  headArgs[2 * i - 1], headArgs[2 * i] = field, stamp .. newHeads[i]
  bodyArgs[2 * i - 1], bodyArgs[2 * i] = field, newBodies[i]
end

for i = 1, #aliases, 2 do
  local n = #identityArgs
  identityArgs[n + 1], identityArgs[n + 2] = aliases[i], string.format('%d', last + 1 + tonumber(aliases[i + 1]))
end

-- Only the first run can have rows from before.
local function extend(term, cellRun, slots)
  if cellRun == runOf[1] then
    slots = takeCell(term .. cellRun) .. slots
  end
  putCell(term .. cellRun .. slots)
end

for i = 1, #postings, 2 do
  local term, rows = postings[i], postings[i + 1]
  local cellRun, slots = nil, ''
  for j = 1, #rows, 2 do
    local high, low = string.byte(rows, j, j + 1)
    local row = high * 256 + low + 1
    if cellRun and cellRun ~= runOf[row] then
      extend(term, cellRun, slots)
      slots = ''
    end
    cellRun, slots = runOf[row], slots .. slotOf[row]
  end
  extend(term, cellRun, slots)
end

-- Redis checks its memory limit at a script's first write only, so this is all or nothing.
redis.call('HSET', sequence, 'last', string.format('%d', last + count), 'at', string.format('%d', at))
wide('HSET', identities, identityArgs)
wide('HSET', heads, headArgs)
wide('HSET', bodies, bodyArgs)
finish()
return {1, last + 1, at}
