"""`hamsift serve`: HTTP, spamd's protocol and a milter, each a thin layer over Filter."""
