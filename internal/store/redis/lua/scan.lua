-- Reads cells of the index from one moment.
-- KEYS: index, firsts. ARGV: the command, which gives the direction; the length of a cell; how many rows
-- are wanted; then subject, from, to, ... for each term.
-- Returns members until each term has given that many rows after its first cell, which may lie
-- partly outside the range. A subject's first row is given as a member too, whatever its state.
local command, cellLength, wanted = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local found = {}
for i = 5, #ARGV, 3 do
  local subject = ARGV[i - 1]
  local first = tonumber(redis.call('HGET', KEYS[2], subject) or '')
  if first then
    found[#found + 1] = subject .. string.format('0%08x', math.floor(first / 256)) .. string.char(first % 256)
  end
  local from, rows, step, firstCell = ARGV[i], 0, 2, nil
  repeat
    local members = redis.call(command, KEYS[1], from, ARGV[i + 1], 'LIMIT', '0', tostring(step))
    for _, member in ipairs(members) do
      found[#found + 1] = member
      local cell = string.sub(member, 1, cellLength)
      firstCell = firstCell or cell
      if cell ~= firstCell then
        rows = rows + #member - cellLength
      end
      from = '(' .. member
    end
    local ended = #members < step
    step = step * 4
  until ended or rows >= wanted
end
return found
