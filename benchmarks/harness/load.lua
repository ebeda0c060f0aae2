-- wrk's side of load.py. Arguments: the method, and a file that holds the body.

function init(args)
  wrk.method = args[1]
  wrk.body = io.open(args[2], "rb"):read("*a")
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("%d %d %d %d %d %d\n",
    summary.requests, errors.status, errors.connect + errors.read + errors.write,
    summary.duration, latency:percentile(50), latency:percentile(99)))
end
