-- Adds rows under the next sequence numbers, or under the wanted ones if those are higher.
-- ARGV: the time; lists of identities, heads stamped with that time, bodies and wanted numbers; a list of term, ranges, ...
-- where a range is two bytes for a place in the batch and one for how many follow it; a list of the subjects of sparse indexes,
-- and a place and a state for each, end to end; a list of alias, place, ...; the effects.
-- Returns {1, first sequence number, stored time}, or, having written nothing, 0 followed by the
-- sequence number that holds each identity, or 0.
local now = tonumber(arg())
local newIdentities = list()
local beforeHeads, beforeBodies = span() - 1, span() - 1
local seqs, postings, subjects, sparseRows, aliases = list(), list(), list(), arg(), list()
local count = #newIdentities
local ARGV, format, byte, char, sub = ARGV, string.format, string.byte, string.char, string.sub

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

local identityArgs, headArgs, bodyArgs, runOf, slotOf = {}, {}, {}, {}, {}
local asWanted = #seqs > 0 and tonumber(seqs[1]) > last
local run
for i = 1, count do
  local seq = asWanted and tonumber(seqs[i]) or last + i
  local field, slot = format('%d', seq), seq % 256
  seqs[i] = field
  if i == 1 or slot == 0 or asWanted then
    run = format('%08x', (seq - slot) / 256)
  end
  runOf[i], slotOf[i] = run, char(slot)
  local second = 2 * i
  identityArgs[second - 1], headArgs[second - 1], bodyArgs[second - 1] = newIdentities[i], field, field
  identityArgs[second], headArgs[second], bodyArgs[second] = field, ARGV[beforeHeads + i], ARGV[beforeBodies + i]
end
if at > now then
  local time = format('%012x', at)
  for i = 2, 2 * count, 2 do
    headArgs[i] = time .. sub(headArgs[i], #time + 1)
  end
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

local firstRows, firstArgs, hasFirst, length = get(firsts, subjects), {}, {}, 0
for i = 1, #subjects do
  local subject, high, low, rowState = subjects[i], byte(sparseRows, 3 * i - 2, 3 * i)
  local row = high * 256 + low + 1
  if firstRows[i] or hasFirst[subject] then
    putCell(subject .. char(rowState) .. runOf[row] .. slotOf[row])
  else
    hasFirst[subject], firstArgs[length + 1], firstArgs[length + 2], length = true, subject, seqs[row], length + 2
  end
end

local slots = {}
for i = 1, #postings, 2 do
  local term, ranges = postings[i], postings[i + 1]
  local cellRun, filled = nil, 0
  for j = 1, #ranges, 3 do
    local high, low, more = byte(ranges, j, j + 2)
    local from = high * 256 + low + 1
    for row = from, from + more do
      if cellRun ~= runOf[row] then
        if cellRun then
          extend(term, cellRun, table.concat(slots, '', 1, filled))
        end
        cellRun, filled = runOf[row], 0
      end
      filled = filled + 1
      slots[filled] = slotOf[row]
    end
  end
  extend(term, cellRun, table.concat(slots, '', 1, filled))
end

-- Redis checks its memory limit at a script's first write only, so this is all or nothing.
redis.call('HSET', sequence, 'last', seqs[count], 'at', string.format('%d', at))
wide('HSET', identities, identityArgs)
wide('HSET', heads, headArgs)
putBodies(bodyArgs, true)
wide('HSET', firsts, firstArgs)
finish()
return {1, tonumber(seqs[1]), at}
