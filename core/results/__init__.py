"""A batch's results as a file, for the route and the command alike. It needs no server library."""
