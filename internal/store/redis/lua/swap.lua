-- Replaces rows whose stamps (stored time and version) are as expected.
-- ARGV: lists of sequence numbers; of their stamps; of number, head, ...; of number, body, ...;
-- of cell, slots to add, slots to remove, ...; of the members that enter and that leave sparse indexes; then the effects.
-- Returns the sequence numbers whose stamps differ. If there are any, nothing is written.
local seqs, stamps, headArgs, bodyArgs, edits = list(), list(), list(), list(), list()
local enteringRows, leavingRows = list(), list()

local changed = {}
local stored = get(heads, seqs)
for i = 1, #seqs do
  if not stored[i] or string.sub(stored[i], 1, #stamps[i]) ~= stamps[i] then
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
