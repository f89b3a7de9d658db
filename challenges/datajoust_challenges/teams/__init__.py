"""Who competes. A lone participant is a team of one."""
