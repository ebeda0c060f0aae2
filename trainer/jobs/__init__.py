"""Jobs: what was asked, the ledger of what is done, and the driver that does the rest."""
