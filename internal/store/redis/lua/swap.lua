-- Replaces rows whose stamps (stored time and version) are as expected.
-- ARGV: those stamps, end to end; lists of number, head, ...; of number, body, ...; of cell, slots to
-- add, slots to remove, ...; of the subjects of sparse indexes, and of their rows' numbers; for each of
-- those the state that it leaves and enters (0 for none), its run and its slot, end to end; the effects.
-- Returns the sequence numbers whose stamps differ. If there are any, nothing is written.
local STAMP, MOVE = 20, 11
local sub = string.sub
local stamps = arg()
local firstHead, lastHead = span()
local bodyArgs, edits, subjects, movedRows, moves = list(), list(), list(), list(), arg()

local seqs, changed = {}, {}
for i = firstHead, lastHead, 2 do
  seqs[(i - firstHead) / 2 + 1] = ARGV[i]
end
local stored = get(heads, seqs)
for i = 1, #seqs do
  if not stored[i] or sub(stored[i], 1, STAMP) ~= sub(stamps, (i - 1) * STAMP + 1, i * STAMP) then
    changed[#changed + 1] = tonumber(seqs[i])
  end
end
if #changed > 0 then
  return changed
end

for i = 1, #edits, 3 do
  local cell, leaving = edits[i], edits[i + 2]
  local slots = takeCell(cell)
  if leaving ~= '' then
    local leaves = {}
    for j = 1, #leaving do
      leaves[sub(leaving, j, j)] = ''
    end
    slots = string.gsub(slots, '.', leaves)
  end
  slots = slots .. edits[i + 1]
  if slots ~= '' then
    putCell(cell .. slots)
  end
end

local firstRows, formerSubjects = get(firsts, subjects), {}
for i, subject in ipairs(subjects) do
  local at = (i - 1) * MOVE + 1
  local from, to = string.byte(moves, at, at + 1)
  if firstRows[i] ~= movedRows[i] then
    local row = sub(moves, at + 2, at + MOVE - 1)
    if from ~= 0 then
      staleMembers[#staleMembers + 1] = subject .. string.char(from) .. row
    end
    if to ~= 0 then
      putCell(subject .. string.char(to) .. row)
    end
  elseif to == 0 then
    formerSubjects[#formerSubjects + 1] = subject
  end
end

useReserve()
wide('HSET', heads, ARGV, firstHead, lastHead)
putBodies(bodyArgs, false)
wide('HDEL', firsts, formerSubjects)
finish()
return changed
