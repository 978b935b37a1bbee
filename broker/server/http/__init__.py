"""The broker over HTTP: the same tools, for agents on other machines. Loaded only where it is on."""
