-- Replaces rows whose stamps (stored time and version) are as expected.
-- ARGV: those stamps, end to end; lists of number, head, ...; of number, body, ...; of cell, slots to
-- add, slots to remove, ...; of the members that enter and that leave sparse indexes; then the effects.
-- Returns the sequence numbers whose stamps differ. If there are any, nothing is written.
local STAMP = 20
local stamps, headArgs, bodyArgs, edits = arg(), list(), list(), list()
local enteringRows, leavingRows = list(), list()

local seqs, changed = {}, {}
for i = 1, #headArgs / 2 do
  seqs[i] = headArgs[2 * i - 1]
end
local stored = get(heads, seqs)
for i = 1, #seqs do
  if not stored[i] or string.sub(stored[i], 1, STAMP) ~= string.sub(stamps, (i - 1) * STAMP + 1, i * STAMP) then
    changed[#changed + 1] = tonumber(seqs[i])
  end
end
if #changed > 0 then
  return changed
end

for i = 1, #edits, 3 do
  local cell, leaving = edits[i], edits[i + 2]
  local slots = takeCell(cell)
  for j = 1, #leaving do
    local at = string.find(slots, string.sub(leaving, j, j), 1, true)
    if at then
      slots = string.sub(slots, 1, at - 1) .. string.sub(slots, at + 1)
    end
  end
  slots = slots .. edits[i + 1]
  if slots ~= '' then
    putCell(cell .. slots)
  end
end

for i = 1, #leavingRows do
  staleMembers[#staleMembers + 1] = leavingRows[i]
end
for i = 1, #enteringRows do
  putCell(enteringRows[i])
end

useReserve()
wide('HSET', heads, headArgs)
wide('HSET', bodies, bodyArgs)
finish()
return changed
