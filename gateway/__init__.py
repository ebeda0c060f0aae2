"""The one public entrance: keys, limits, routing, the merged API document and the console."""
