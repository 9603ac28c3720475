"""One module for each command, whose `command` function declares its options."""
