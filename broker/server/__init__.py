"""The running broker: its lock and its sockets."""
