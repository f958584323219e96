-- wrk sends the lines of a file in turn, as paths, and starts again if they run out.
local requests, at = {}, 0

function init(arguments)
  for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format(nil, path) end
end

function request()
  at = at % #requests + 1
  return requests[at]
end
