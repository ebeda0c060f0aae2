"""What people do with the console, the client and the commands, against real processes."""
