-- Reads cells of the index from one moment.
-- KEYS: index. ARGV: the command, which gives the direction; the length of a cell; how many rows
-- are wanted; then from, to, ... for each term.
-- Returns members until each term has given that many rows after its first, which may lie partly
-- outside the range.
local command, cellLength, wanted = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local found = {}
for i = 4, #ARGV, 2 do
  local from, rows, step = ARGV[i], nil, 2
  repeat
    local members = redis.call(command, KEYS[1], from, ARGV[i + 1], 'LIMIT', '0', tostring(step))
    for _, member in ipairs(members) do
      found[#found + 1] = member
      rows = rows and rows + #member - cellLength or 0
      from = '(' .. member
    end
    local ended = #members < step
    step = step * 4
  until ended or rows >= wanted
end
return found
