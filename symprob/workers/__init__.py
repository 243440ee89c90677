"""The processes in which the command and the page solve worksheets, under limits of time and memory."""
