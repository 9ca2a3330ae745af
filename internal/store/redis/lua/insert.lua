-- Adds rows under the next sequence numbers, or under the wanted ones if those are higher.
-- ARGV: the time; lists of identities, heads, bodies and wanted numbers; a list of term, rows, ...
-- where rows is two bytes for each place in the batch; a list of the subjects of sparse indexes,
-- and a place and a state for each, end to end; a list of alias, place, ...; the effects.
-- Returns {1, first sequence number, stored time}, or, having written nothing, 0 followed by the
-- sequence number that holds each identity, or 0.
local now = tonumber(arg())
local newIdentities, newHeads, newBodies, seqs = list(), list(), list(), list()
local postings, subjects, sparseRows, aliases = list(), list(), arg(), list()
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
local asWanted = #seqs > 0 and tonumber(seqs[1]) > last
local run
for i = 1, count do
  local seq = asWanted and tonumber(seqs[i]) or last + i
  local field, slot = string.format('%d', seq), seq % 256
  seqs[i] = field
  if i == 1 or slot == 0 or asWanted then
    run = string.format('%08x', (seq - slot) / 256)
  end
  runOf[i], slotOf[i] = run, string.char(slot)
  identityArgs[2 * i - 1], identityArgs[2 * i] = newIdentities[i], field
  headArgs[2 * i - 1], headArgs[2 * i] = field, stamp .. newHeads[i]
  bodyArgs[2 * i - 1], bodyArgs[2 * i] = field, newBodies[i]
end

if redis.call('HLEN', heads) > last or redis.call('HEXISTS', heads, seqs[1]) == 1 then
  return redis.error_reply('ERR the next id is taken; run redrive check --repair')
end

for i = 1, #aliases, 2 do
  local n = #identityArgs
  identityArgs[n + 1], identityArgs[n + 2] = aliases[i], seqs[tonumber(aliases[i + 1]) + 1]
end

-- Only the first run can have rows from before.
local function extend(term, cellRun, slots)
  if cellRun == runOf[1] then
    slots = takeCell(term .. cellRun) .. slots
  end
  putCell(term .. cellRun .. slots)
end

local function rowAt(rows, j)
  local high, low = string.byte(rows, j, j + 1)
  return high * 256 + low + 1
end

local firstRows, firstArgs, hasFirst = get(firsts, subjects), {}, {}
for i, subject in ipairs(subjects) do
  local row = rowAt(sparseRows, 3 * i - 2)
  if firstRows[i] or hasFirst[subject] then
    putCell(subject .. string.sub(sparseRows, 3 * i, 3 * i) .. runOf[row] .. slotOf[row])
  else
    local n = #firstArgs
    hasFirst[subject], firstArgs[n + 1], firstArgs[n + 2] = true, subject, seqs[row]
  end
end

for i = 1, #postings, 2 do
  local term, rows = postings[i], postings[i + 1]
  local cellRun, slots = nil, ''
  for j = 1, #rows, 2 do
    local row = rowAt(rows, j)
    if cellRun and cellRun ~= runOf[row] then
      extend(term, cellRun, slots)
      slots = ''
    end
    cellRun, slots = runOf[row], slots .. slotOf[row]
  end
  extend(term, cellRun, slots)
end

-- Redis checks its memory limit at a script's first write only, so this is all or nothing.
redis.call('HSET', sequence, 'last', seqs[count], 'at', string.format('%d', at))
wide('HSET', identities, identityArgs)
wide('HSET', heads, headArgs)
wide('HSET', bodies, bodyArgs)
wide('HSET', firsts, firstArgs)
finish()
return {1, tonumber(seqs[1]), at}
